#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <spool/core/internal/check.hpp>
#include <spool/core/internal/files.hpp>
#include <spool/data/internal/input_file.hpp>

namespace spool::data {

InputFile::InputFile(const std::filesystem::path& path)
    : size_(static_cast<std::int64_t>(std::filesystem::file_size(path))),
      descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  check_system(descriptor_ >= 0);
}

InputFile::~InputFile() { close(descriptor_); }

void InputFile::read(std::int64_t offset, std::int64_t count, void* to) const {
  for (std::int64_t done = 0; done < count;) {
    const ssize_t got =
        pread(descriptor_, static_cast<char*>(to) + done, count - done, offset + done);
    if (got < 0 && errno == EINTR) continue;
    check_system(got >= 0);
    check(got > 0, "it is truncated: it ends too soon");
    done += got;
  }
}

std::string InputFile::read(std::int64_t offset, std::int64_t count) const {
  std::string bytes(count, '\0');
  read(offset, count, bytes.data());
  return bytes;
}

}  // namespace spool::data
