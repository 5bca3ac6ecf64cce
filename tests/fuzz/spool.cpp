#include "tensor_files.hpp"

namespace spool::fuzz {

const char* const kFileName = "input.spool";

void write_seeds(const std::filesystem::path& folder) {
  save_each_dtype(folder);
  io::save(Tied(), folder / kFileName);
}

void read(const std::filesystem::path& file) { load_both_ways(file); }

}  // namespace spool::fuzz
