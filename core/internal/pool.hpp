#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace spool {

// AddressSanitizer can only guard blocks that it hands out itself.
#ifdef __SANITIZE_ADDRESS__
inline constexpr bool kPooling = false;
#else
inline constexpr bool kPooling = true;
#endif

/// Owns uninitialised memory from the pool, aligned to a cache line.
class Block {
 public:
  Block() = default;
  explicit Block(std::int64_t bytes);
  Block(Block&& other) noexcept { swap(other); }
  Block& operator=(Block&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Block();

  std::byte* data() const { return data_; }
  std::int64_t size() const { return size_; }

 private:
  void swap(Block& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }

  std::byte* data_ = nullptr;
  std::int64_t size_ = 0;
};

}  // namespace spool
