#pragma once

#include <filesystem>
#include <spool/autograd/tensor.hpp>
#include <string>
#include <string_view>

namespace spool::test {

/// A new empty folder, with a space in its name, that is removed with all it holds.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }
  /// How many files and folders it holds.
  int64_t entries() const;

 private:
  std::filesystem::path path_;
};

/// The path of a file that is kept under tests/.
std::filesystem::path fixture(std::string_view name);

std::string read_file(const std::filesystem::path& path);
/// Writes `bytes`, gzipped if the name ends in ".gz".
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// The start of an IDX file.
std::string idx_header(char type_code, const Shape& shape);
/// A whole IDX file of `values` as uint8.
std::string idx_bytes(const Tensor& values);

}  // namespace spool::test
