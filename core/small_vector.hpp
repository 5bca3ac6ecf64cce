#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <memory>
#include <utility>
#include <vector>

namespace spool {
namespace detail {
[[noreturn]] void throw_past_the_end(std::size_t index, std::size_t size);
}  // namespace detail

/// A vector that takes no heap memory for its first N elements. An op has few inputs and outputs,
/// and allocating a list for each would cost more than a small op's arithmetic.
template <class T, std::size_t N>
class SmallVector {
 public:
  /// An element of a braced list. Unlike a plain T there, it can be moved from.
  struct Listed {
    Listed() = default;
    template <std::convertible_to<T> U>
    Listed(U&& value) : value(std::forward<U>(value)) {}
    mutable T value;
  };

  /// Empty, or with the elements of a braced list or a vector.
  // Not defaulted, or `{}` would fill the unused room with zeros.
  SmallVector() {}  // NOLINT(modernize-use-equals-default)
  SmallVector(std::initializer_list<Listed> values) {
    reserve(values.size());
    for (const Listed& listed : values) append(std::move(listed.value));
  }
  SmallVector(std::vector<T> values) {
    reserve(values.size());
    for (T& value : values) append(std::move(value));
  }
  SmallVector(const SmallVector& other) : SmallVector() {
    reserve(other.size_);
    for (const T& value : other) append(value);
  }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  SmallVector& operator=(SmallVector other) noexcept {
    reset();
    take(other);
    return *this;
  }
  ~SmallVector() { reset(); }

  /// These are as for a std::vector.
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  /// Throws unless there is an element `i`.
  T& operator[](std::size_t i) { return data_[checked(i)]; }
  const T& operator[](std::size_t i) const { return data_[checked(i)]; }

  /// Appends `value`. Past N elements, all move to the heap.
  void push_back(T value) {
    if (size_ == capacity_) grow(2 * capacity_);
    append(std::move(value));
  }

  /// A copy of the elements.
  operator std::vector<T>() const { return std::vector<T>(begin(), end()); }

 private:
  std::size_t checked(std::size_t i) const {
    if (i >= size_) detail::throw_past_the_end(i, size_);
    return i;
  }

  template <class U>
  void append(U&& value) {
    std::construct_at(end(), std::forward<U>(value));
    ++size_;
  }

  void reserve(std::size_t capacity) {
    if (capacity > N) grow(capacity);
  }

  [[gnu::noinline]] void grow(std::size_t capacity) {
    T* room = std::allocator<T>().allocate(capacity);
    const std::size_t size = std::uninitialized_move(begin(), end(), room) - room;
    reset();
    data_ = room;
    size_ = size;
    capacity_ = capacity;
  }

  void reset() noexcept {
    std::destroy(begin(), end());
    if (capacity_ > N) std::allocator<T>().deallocate(data_, capacity_);
    data_ = inline_;
    size_ = 0;
    capacity_ = N;
  }

  // This one must be as new.
  void take(SmallVector& other) noexcept {
    if (other.capacity_ == N) {
      for (T& value : other) append(std::move(value));
    } else {
      data_ = std::exchange(other.data_, other.inline_);
      size_ = std::exchange(other.size_, 0);
      capacity_ = std::exchange(other.capacity_, N);
    }
  }

  T* data_ = inline_;
  std::size_t size_ = 0;
  std::size_t capacity_ = N;
  union {
    T inline_[N];
  };
};

}  // namespace spool
