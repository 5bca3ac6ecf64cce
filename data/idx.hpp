#pragma once

#include <filesystem>
#include <spool/autograd/tensor.hpp>

namespace spool::data {

/// Options of read_idx().
struct IdxOptions {
  int64_t max_bytes = int64_t{8} << 30;  ///< A file whose tensor would be larger is refused.
};

/// The array in an IDX file, gzipped or not. Elements keep their type, except that signed 8- and
/// 16-bit integers become int32.
Tensor read_idx(const std::filesystem::path& path, const IdxOptions& options = {});

}  // namespace spool::data
