#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <spool/core/internal/check.hpp>
#include <spool/train/internal/shared_memory.hpp>

namespace spool::distributed {

SharedMemory::SharedMemory(std::size_t bytes) : descriptor_(memfd_create("spool", MFD_CLOEXEC)) {
  struct stat file = {};
  if (fstat(descriptor_, &file) != 0) return;
  if (ftruncate(descriptor_, static_cast<off_t>(bytes)) != 0) return;
  address_ = {getpid(), descriptor_, file.st_dev, file.st_ino, bytes};
  map();
}

SharedMemory::SharedMemory(const Address& address) : address_(address) {
  const std::string path = format_message("/proc/{}/fd/{}", address.process, address.descriptor);
  struct stat file = {};
  if (stat(path.c_str(), &file) != 0) return;
  // In another container, that number is some other process's.
  if (file.st_dev != address.device || file.st_ino != address.inode) return;
  descriptor_ = open(path.c_str(), O_RDWR | O_CLOEXEC);
  map();
}

SharedMemory::~SharedMemory() {
  if (data_ != nullptr) munmap(data_, address_.bytes);
  if (descriptor_ >= 0) close(descriptor_);
}

void SharedMemory::map() {
  void* mapped = mmap(nullptr, address_.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  if (mapped != MAP_FAILED) data_ = mapped;
}

}  // namespace spool::distributed
