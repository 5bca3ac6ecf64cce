#pragma once

#include <isa-l/crc.h>

#include <cstdint>
#include <streambuf>

namespace spool::io {

/// The CRC-32 of zlib and ZIP, carried on over more `bytes`. That of no bytes is 0.
inline std::uint32_t extended(std::uint32_t checksum, const void* data, std::int64_t bytes) {
  return crc32_gzip_refl(checksum, static_cast<const std::uint8_t*>(data), bytes);
}

/// Passes bytes to or from a file, and keeps their count and CRC-32. Without a file it only counts
/// what is written.
class Tally : public std::streambuf {
 public:
  explicit Tally(std::streambuf* file = nullptr) : file_(file) {}

  std::int64_t bytes() const { return bytes_; }
  std::uint32_t checksum() const { return checksum_; }
  void restart_checksum() { checksum_ = 0; }

 protected:
  std::streamsize xsputn(const char* data, std::streamsize count) override {
    return add(data, file_ == nullptr ? count : file_->sputn(data, count));
  }
  std::streamsize xsgetn(char* data, std::streamsize count) override {
    return add(data, file_->sgetn(data, count));
  }

 private:
  std::streamsize add(const char* data, std::streamsize count) {
    checksum_ = extended(checksum_, data, count);
    bytes_ += count;
    return count;
  }

  std::streambuf* file_;
  std::int64_t bytes_ = 0;
  std::uint32_t checksum_ = 0;
};

}  // namespace spool::io
