#pragma once

#include <filesystem>
#include <spool/data/dataset.hpp>

namespace spool::data {

/// The rows of NumPy arrays [N, ...] in .npy files, each read when it is asked for, so the files
/// may be larger than memory. Without a file of `targets` the samples have none.
AnyDataset stream_npy(const std::filesystem::path& inputs,
                      const std::filesystem::path& targets = {});

}  // namespace spool::data
