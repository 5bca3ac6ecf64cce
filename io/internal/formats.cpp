#include <strings.h>

#include <spool/core/internal/check.hpp>
#include <spool/io/internal/atomic_file.hpp>
#include <spool/io/internal/formats.hpp>

namespace spool::io {
namespace {

namespace fs = std::filesystem;

struct Format {
  const char* extension;
  void (*write)(const StateDict&, std::streambuf&);
  std::unique_ptr<Archive> (*open)(const fs::path&);
};

constexpr Format kFormats[] = {{".spool", write_spool, open_spool},
                               {".safetensors", write_safetensors, open_safetensors},
                               {".npz", write_npz, open_npz},
                               {".npy", write_npy, open_npy}};

const Format& format_of(const fs::path& path) {
  for (const Format& format : kFormats) {
    if (strcasecmp(path.extension().c_str(), format.extension) == 0) return format;
  }
  return kFormats[0];
}

}  // namespace

void write_archive(const StateDict& state, const fs::path& path) {
  for (const auto& [name, tensor] : state) {
    check(tensor.defined(), "the tensor '{}' is undefined", name);
    check(tensor.dtype() != DType::String, "the tensor '{}' holds strings, and files hold numbers",
          name);
  }
  AtomicFile file(path);
  format_of(path).write(state, file);
  file.commit();
}

std::unique_ptr<Archive> open_archive(const fs::path& path) {
  check(fs::file_size(path) > 0, "it is empty");  // This also refuses a pipe, which would block.
  std::string head(32, '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  check(!head.starts_with("version https://git-lfs"),
        "it is a Git LFS pointer: `git lfs pull` fetches the file itself");
  return head.starts_with(kSpoolMagic) ? open_spool(path) : format_of(path).open(path);
}

}  // namespace spool::io
