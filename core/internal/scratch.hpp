#pragma once

#include <cstdint>

namespace spool {
namespace detail {

void* push_scratch(std::int64_t bytes);
void pop_scratch();

}  // namespace detail

/// A kernel's uninitialised working memory, for one scope. Each thread gets the same memory back
/// call after call, so it stays in that core's cache. It is kept until the thread ends: use it for
/// tiles, and an Array for anything as large as a tensor.
template <class T>
class Scratch {
 public:
  explicit Scratch(std::int64_t count)
      : data_(static_cast<T*>(detail::push_scratch(count * std::int64_t{sizeof(T)}))) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { detail::pop_scratch(); }

  T* data() const { return data_; }
  T& operator[](std::int64_t i) const { return data_[i]; }

 private:
  T* data_;
};

}  // namespace spool
