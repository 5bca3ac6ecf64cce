#include <spool/core/internal/check.hpp>
#include <spool/io/internal/formats.hpp>
#include <spool/io/internal/npy_header.hpp>

namespace spool::io {
namespace {

class NpyArchive : public FlatArchive {
 public:
  explicit NpyArchive(const std::filesystem::path& path) : FlatArchive(path) {
    FileStream stream(file_, 0);
    Entry entry = read_npy_header(stream);
    entry.name = kUnnamed;
    add(entry);
    check_holds(entry, entry.position + entry.bytes());
    check_ends_at(entry.position + entry.bytes());
  }
};

}  // namespace

void write_npy(const StateDict& state, std::streambuf& file) {
  check(state.size() == 1, "a .npy file holds one tensor, not {}; a .npz file holds any number",
        state.size());
  write_npy_array(file, state.begin()->second.array());
}

std::unique_ptr<Archive> open_npy(const std::filesystem::path& path) {
  return std::make_unique<NpyArchive>(path);
}

}  // namespace spool::io
