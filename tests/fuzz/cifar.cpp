#include <fstream>
#include <spool/core/error.hpp>
#include <spool/data/cifar.hpp>

#include "target.hpp"

namespace spool::fuzz {

const char* const kFileName = "test.bin";

void write_seeds(const std::filesystem::path& folder) {
  std::ofstream(folder / "ten") << std::string(2 * 3073, 1);
  std::ofstream(folder / "hundred") << std::string(2 * 3074, 19);
  std::error_code exists;  // The input stands for a file of either set.
  std::filesystem::create_symlink(kFileName, "test_batch.bin", exists);
}

void read(const std::filesystem::path& /*file*/) {
  try {
    data::read_cifar10(".", data::Split::Test);
  } catch (const Error&) {
    data::read_cifar100(".", data::Split::Test);
    data::read_cifar100(".", data::Split::Test, {.coarse = true});
  }
}

}  // namespace spool::fuzz
