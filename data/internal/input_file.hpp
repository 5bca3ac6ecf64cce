#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace spool::data {

/// An open file that any number of threads can read at any position. Failures throw.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  std::int64_t size() const { return size_; }
  /// Exactly `count` bytes from `offset` on.
  void read(std::int64_t offset, std::int64_t count, void* to) const;
  std::string read(std::int64_t offset, std::int64_t count) const;

 private:
  std::int64_t size_;
  int descriptor_;
};

}  // namespace spool::data
