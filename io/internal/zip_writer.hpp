#pragma once

#include <cstdint>
#include <spool/core/internal/function_ref.hpp>
#include <streambuf>
#include <string>

namespace spool::io {

/// Writes a ZIP64 archive without compression, in which equal members give equal bytes. libzip
/// would pass them through zlib's checksum 8 KB at a time, at a quarter of a disk's speed.
class ZipWriter {
 public:
  explicit ZipWriter(std::streambuf& file) : file_(&file) {}

  /// Adds the bytes that `write` gives. It runs twice, since their checksum comes before them.
  void add(const std::string& name, FunctionRef<void(std::streambuf&)> write);
  /// Follows the last member.
  void finish();

 private:
  void put(const std::string& bytes) { file_->sputn(bytes.data(), std::ssize(bytes)); }

  std::streambuf* file_;
  std::uint64_t position_ = 0;
  std::uint64_t members_ = 0;
  std::string directory_;
};

}  // namespace spool::io
