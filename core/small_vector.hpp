#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <utility>
#include <vector>

namespace spool {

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

  SmallVector() = default;
  SmallVector(std::initializer_list<Listed> values) {
    for (const Listed& listed : values) push_back(std::move(listed.value));
  }
  SmallVector(std::vector<T> values) : heap_(std::move(values)) {}

  std::size_t size() const { return heap_.empty() ? inline_size_ : heap_.size(); }
  bool empty() const { return size() == 0; }
  T* begin() { return heap_.empty() ? inline_.data() : heap_.data(); }
  const T* begin() const { return heap_.empty() ? inline_.data() : heap_.data(); }
  T* end() { return begin() + size(); }
  const T* end() const { return begin() + size(); }
  T& operator[](std::size_t i) { return begin()[i]; }
  const T& operator[](std::size_t i) const { return begin()[i]; }

  void push_back(T value) {
    if (heap_.empty()) {
      if (inline_size_ < N) {
        inline_[inline_size_++] = std::move(value);
        return;
      }
      heap_.assign(std::make_move_iterator(inline_.begin()),
                   std::make_move_iterator(inline_.end()));
      inline_size_ = 0;
    }
    heap_.push_back(std::move(value));
  }

  operator std::vector<T>() const { return std::vector<T>(begin(), end()); }

 private:
  std::array<T, N> inline_{};
  std::size_t inline_size_ = 0;
  std::vector<T> heap_;
};

}  // namespace spool
