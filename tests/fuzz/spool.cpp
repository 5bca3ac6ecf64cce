#include <zlib.h>

#include "tensor_files.hpp"

// This takes the place of zlib's, so that changed files get past their checksums.
extern "C" uLong crc32_z(uLong /*crc*/, const Bytef* /*buf*/, z_size_t /*len*/) { return 0; }

namespace spool::fuzz {

const char* const kFileName = "input.spool";

void write_seeds(const std::filesystem::path& folder) {
  save_each_dtype(folder);
  io::save(Tied(), folder / kFileName);
}

void read(const std::filesystem::path& file) { load_both_ways(file); }

}  // namespace spool::fuzz
