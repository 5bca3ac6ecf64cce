// Joins a target to libFuzzer. It works in the current folder, which `./run fuzz` chooses.

#include <sys/mman.h>
#include <unistd.h>

#include <spool/core/error.hpp>
#include <spool/core/internal/files.hpp>
#include <spool/core/threads.hpp>

#include "target.hpp"

namespace fs = std::filesystem;
using namespace spool;

namespace {

// Parsers take paths, so the input is a link to a file in memory.
int input = -1;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  set_num_threads(1);
  fs::create_directory("corpus");
  fuzz::write_seeds("corpus");
  input = memfd_create("input", 0);
  check_system(input >= 0);
  if (fs::is_symlink(fuzz::kFileName)) fs::remove(fuzz::kFileName);
  fs::create_symlink("/proc/self/fd/" + std::to_string(input), fuzz::kFileName);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) try {
  const auto bytes = static_cast<off_t>(size);
  check_system(ftruncate(input, bytes) == 0 && pwrite(input, data, size, 0) == bytes);
  fuzz::read(fuzz::kFileName);
  return 0;
} catch (const Error&) {
  return 0;
}
