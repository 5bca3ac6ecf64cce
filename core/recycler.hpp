#pragma once

#include <cstddef>
#include <memory>

namespace spool::detail {

void* take_recycled(std::size_t bytes);
void recycle(void* object, std::size_t bytes) noexcept;

/// An allocator for the small objects that every op makes, which would spend a quarter of a small
/// op's time in malloc. Each thread keeps a few megabytes of what it frees.
template <class T>
struct Recycler {
  using value_type = T;

  Recycler() = default;
  template <class U>
  Recycler(const Recycler<U>& /*other*/) {}

  T* allocate(std::size_t count) {
    if constexpr (alignof(T) > alignof(std::max_align_t))
      return std::allocator<T>().allocate(count);
    return static_cast<T*>(take_recycled(count * sizeof(T)));
  }
  void deallocate(T* objects, std::size_t count) noexcept {
    if constexpr (alignof(T) > alignof(std::max_align_t)) {
      return std::allocator<T>().deallocate(objects, count);
    }
    recycle(objects, count * sizeof(T));
  }
  friend bool operator==(Recycler /*a*/, Recycler /*b*/) { return true; }
};

/// std::make_shared on recycled memory.
template <class T, class... Args>
std::shared_ptr<T> make_recycled(Args&&... args) {
  return std::allocate_shared<T>(Recycler<T>(), std::forward<Args>(args)...);
}

}  // namespace spool::detail
