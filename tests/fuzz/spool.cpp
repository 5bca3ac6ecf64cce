#include <isa-l/crc.h>

#include "tensor_files.hpp"

// This takes the place of ISA-L's, so that changed files get past their checksums.
extern "C" uint32_t crc32_gzip_refl(uint32_t /*crc*/, const unsigned char* /*buf*/,
                                    uint64_t /*len*/) {
  return 0;
}

namespace spool::fuzz {

const char* const kFileName = "input.spool";

void write_seeds(const std::filesystem::path& folder) {
  save_each_dtype(folder);
  io::save(Tied(), folder / kFileName);
}

void read(const std::filesystem::path& file) { load_both_ways(file); }

}  // namespace spool::fuzz
