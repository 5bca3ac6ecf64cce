#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <spool/core/internal/arena.hpp>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/core/internal/pool.hpp>
#include <spool/core/internal/spin_lock.hpp>
#include <spool/core/memory.hpp>
#include <vector>

namespace spool {
namespace {

using std::int64_t;

constexpr int64_t kAlignment = 64;
constexpr int kSmallClasses = 10;
constexpr int64_t kLargestSmall = kAlignment << (kSmallClasses - 1);
constexpr int64_t kCachedBytesPerClass = int64_t{4} << 20;

std::byte* system_allocate(int64_t bytes) {
  void* data = nullptr;
  return posix_memalign(&data, kAlignment, bytes) == 0 ? static_cast<std::byte*>(data) : nullptr;
}

// Small blocks come from one free list per power of two, large ones from the arena.
class Pool {
 public:
  std::byte* allocate(int64_t bytes) {
    const SpinLock lock(locked_);
    std::byte* data = take(bytes);
    check(data != nullptr, "out of memory: cannot allocate {} bytes with {} in use", bytes, live_);
    live_ += bytes;
    peak_ = std::max(peak_, live_);
    return data;
  }

  void free(std::byte* data, int64_t bytes) {
    const SpinLock lock(locked_);
    live_ -= bytes;
    if (!kPooling) return std::free(data);
    if (bytes > kLargestSmall) return arena_.free(data, round_up(bytes, kAlignment));
    const int size_class = class_of(bytes);
    if (std::ssize(small_[size_class]) * class_bytes(size_class) < kCachedBytesPerClass) {
      small_[size_class].push_back(data);
    } else {
      free_small(data, size_class);
    }
  }

  void release() {
    const SpinLock lock(locked_);
    arena_.release();
    for (int size_class = 0; size_class < kSmallClasses; ++size_class) {
      for (std::byte* data : std::exchange(small_[size_class], {})) free_small(data, size_class);
    }
  }

  MemoryStats stats() {
    const SpinLock lock(locked_);
    return {live_, peak_, kPooling ? small_reserved_ + arena_.reserved() : live_};
  }

  void reset_peak() {
    const SpinLock lock(locked_);
    peak_ = live_;
  }

 private:
  static int class_of(int64_t bytes) {
    return std::bit_width(static_cast<std::uint64_t>((bytes - 1) / kAlignment));
  }
  static int64_t class_bytes(int size_class) { return kAlignment << size_class; }

  std::byte* take(int64_t bytes) {
    if (!kPooling) return system_allocate(bytes);
    if (bytes > kLargestSmall) return arena_.allocate(round_up(bytes, kAlignment));
    const int size_class = class_of(bytes);
    std::vector<std::byte*>& cached = small_[size_class];
    if (cached.empty()) {
      small_reserved_ += class_bytes(size_class);
      return system_allocate(class_bytes(size_class));
    }
    std::byte* data = cached.back();
    cached.pop_back();
    return data;
  }

  void free_small(std::byte* data, int size_class) {
    small_reserved_ -= class_bytes(size_class);
    std::free(data);
  }

  std::atomic<bool> locked_ = false;
  std::array<std::vector<std::byte*>, kSmallClasses> small_;
  Arena arena_;
  int64_t small_reserved_ = 0;
  int64_t live_ = 0;
  int64_t peak_ = 0;
};

// Never destroyed, because tensors with static lifetime may outlive any other static.
Pool& pool() {
  static Pool& instance = *new Pool;
  return instance;
}

}  // namespace

Block::Block(int64_t bytes) : size_(std::max<int64_t>(bytes, 1)) { data_ = pool().allocate(size_); }

Block::~Block() {
  if (data_ != nullptr) pool().free(data_, size_);
}

MemoryStats memory_stats() { return pool().stats(); }
void reset_peak_memory() { pool().reset_peak(); }
void release_memory() { pool().release(); }

}  // namespace spool
