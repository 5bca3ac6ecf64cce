#include "tensor_files.hpp"

namespace spool::fuzz {

const char* const kFileName = "input.npy";

void write_seeds(const std::filesystem::path& folder) { save_each_dtype(folder); }

void read(const std::filesystem::path& file) { io::load_tensor(file); }

}  // namespace spool::fuzz
