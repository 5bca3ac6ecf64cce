#include <zlib.h>

#include <spool/data/idx.hpp>

#include "target.hpp"

namespace spool::fuzz {

const char* const kFileName = "input.idx";

void write_seeds(const std::filesystem::path& folder) {
  for (const auto& [code, size] : {std::pair{8, 1}, {9, 1}, {11, 2}, {12, 4}, {13, 4}, {14, 8}}) {
    const std::string header{0, 0, static_cast<char>(code), 2, 0, 0, 0, 2, 0, 0, 0, 3};
    const std::string bytes = header + std::string(6 * size, 1);
    for (const std::string mode : {"wb", "wbT"}) {  // Gzipped and plain.
      gzFile file = gzopen((folder / (std::to_string(code) + mode)).c_str(), mode.c_str());
      gzfwrite(bytes.data(), 1, bytes.size(), file);
      gzclose(file);
    }
  }
}

void read(const std::filesystem::path& file) { data::read_idx(file); }

}  // namespace spool::fuzz
