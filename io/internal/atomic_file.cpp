#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <spool/core/internal/check.hpp>
#include <spool/core/internal/files.hpp>
#include <spool/io/internal/atomic_file.hpp>
#include <utility>

namespace spool::io {
namespace {

namespace fs = std::filesystem;

void sync_folder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  check_system(descriptor >= 0);
  const bool synced = fsync(descriptor) == 0 || errno == EINVAL;  // Some file systems cannot.
  close(descriptor);
  check_system(synced);
}

}  // namespace

// A symbolic link is followed, so that it survives.
AtomicFile::AtomicFile(const fs::path& destination)
    : destination_(fs::weakly_canonical(fs::absolute(destination))) {
  const fs::path folder = destination_.parent_path();
  check(fs::is_directory(folder), "the folder '{}' does not exist", folder.string());
  const fs::file_status old = fs::status(destination_);
  check(!fs::exists(old) || fs::is_regular_file(old), "it is a folder or a device, not a file");

  std::random_device random;
  temporary_ = folder / format_message(".spool-{:08x}{:08x}.tmp", random(), random());
  file_ = std::fopen(temporary_.c_str(), "wbxe");
  check_system(file_ != nullptr);
  std::error_code unsupported;  // FAT and the like have no permissions to keep.
  if (fs::exists(old)) fs::permissions(temporary_, old.permissions(), unsupported);
}

AtomicFile::~AtomicFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::write_by_name(FunctionRef<void(const fs::path&)> write) {
  std::fclose(std::exchange(file_, nullptr));
  write(temporary_);
  file_ = std::fopen(temporary_.c_str(), "rbe");
  check_system(file_ != nullptr);
}

void AtomicFile::commit() {
  check_system(std::fflush(file_) == 0 && fsync(fileno(file_)) == 0);
  check_system(std::fclose(std::exchange(file_, nullptr)) == 0);
  fs::rename(temporary_, destination_);
  temporary_.clear();
  sync_folder(destination_.parent_path());
}

std::streamsize AtomicFile::xsputn(const char* bytes, std::streamsize count) {
  check_system(std::cmp_equal(std::fwrite(bytes, 1, count, file_), count));
  // Lets the disk work while the next bytes are prepared. It is only a hint; commit() makes sure.
  constexpr std::streamsize kBurstBytes = 16 << 20;
  if (unsent_ += count; unsent_ >= kBurstBytes) {
    sync_file_range(fileno(file_), 0, 0, SYNC_FILE_RANGE_WRITE);
    unsent_ = 0;
  }
  return count;
}

AtomicFile::int_type AtomicFile::overflow(int_type byte) {
  if (byte != traits_type::eof()) check_system(std::fputc(byte, file_) != EOF);
  return traits_type::not_eof(byte);
}

}  // namespace spool::io
