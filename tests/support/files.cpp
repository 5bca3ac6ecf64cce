#include "support/files.hpp"

#include <doctest/doctest.h>
#include <zlib.h>

#include <cstdlib>
#include <fstream>

namespace spool::test {

namespace fs = std::filesystem;

TempFolder::TempFolder() {
  std::string pattern = fs::temp_directory_path() / "spool test XXXXXX";
  REQUIRE(mkdtemp(pattern.data()));
  path_ = pattern;
}

TempFolder::~TempFolder() { fs::remove_all(path_); }

int64_t TempFolder::entries() const { return std::distance(fs::directory_iterator(path_), {}); }

fs::path fixture(std::string_view name) { return fs::path(SPOOL_TESTS_DIR) / name; }

std::string read_file(const fs::path& path) {
  std::string bytes(fs::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

void write_file(const fs::path& path, std::string_view bytes) {
  gzFile file = gzopen(path.c_str(), path.extension() == ".gz" ? "wb" : "wbT");
  REQUIRE(file);
  gzfwrite(bytes.data(), 1, bytes.size(), file);
  REQUIRE(gzclose(file) == Z_OK);
}

std::string idx_header(char type_code, const Shape& shape) {
  std::string bytes{0, 0, type_code, static_cast<char>(shape.size())};
  for (const int64_t size : shape) {
    for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(size >> shift);
  }
  return bytes;
}

std::string idx_bytes(const Tensor& values) {
  const std::vector<uint8_t> elements = values.to_vector<uint8_t>();
  return idx_header(0x08, values.shape()) + std::string(elements.begin(), elements.end());
}

}  // namespace spool::test
