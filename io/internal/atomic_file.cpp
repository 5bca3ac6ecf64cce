#include <fcntl.h>
#include <sys/stat.h>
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

constexpr char kOpenFiles[] = "/proc/self/fd";

// Null where there are no such files, as on NFS, or no way to name them later.
std::FILE* open_nameless(const fs::path& folder) {
  if (access(kOpenFiles, X_OK) != 0) return nullptr;
  const int descriptor = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  return descriptor < 0 ? nullptr : fdopen(descriptor, "wb");
}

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
  file_ = open_nameless(folder);
  has_temporary_name_ = file_ == nullptr;
  if (has_temporary_name_) file_ = std::fopen(temporary_.c_str(), "wbxe");
  check_system(file_ != nullptr);
  // This may fail: FAT and the like have no permissions to keep.
  if (fs::exists(old)) fchmod(fileno(file_), static_cast<mode_t>(old.permissions()));
}

AtomicFile::~AtomicFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (has_temporary_name_) unlink(temporary_.c_str());
}

void AtomicFile::commit() {
  check_system(std::fflush(file_) == 0 && fsync(fileno(file_)) == 0);
  if (has_temporary_name_) {  // A remote folder may report a failed write only now.
    check_system(std::fclose(std::exchange(file_, nullptr)) == 0);
  } else {  // A link cannot replace a file, so it takes two calls.
    const fs::path self = fs::path(kOpenFiles) / std::to_string(fileno(file_));
    check_system(linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) ==
                 0);
    has_temporary_name_ = true;
  }
  fs::rename(temporary_, destination_);
  has_temporary_name_ = false;
  if (file_ != nullptr) check_system(fsync(fileno(file_)) == 0);  // For its count of links.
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
