#pragma once

#include <cstddef>
#include <cstdint>

namespace spool::distributed {

/// Memory that one process of a host makes and others join. It has no name, so it needs no room in
/// /dev/shm and not even a kill leaves it behind. Where it cannot be had, data() is null.
class SharedMemory {
 public:
  /// What another process needs in order to join, while the maker lives.
  struct Address {
    int process = 0, descriptor = -1;
    std::uint64_t device = 0, inode = 0;
    std::size_t bytes = 0;
  };

  /// Makes it, aligned to a page.
  explicit SharedMemory(std::size_t bytes);
  explicit SharedMemory(const Address& address);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  void* data() const { return data_; }
  const Address& address() const { return address_; }

 private:
  void map();

  Address address_;
  int descriptor_ = -1;
  void* data_ = nullptr;
};

}  // namespace spool::distributed
