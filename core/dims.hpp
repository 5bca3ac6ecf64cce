#pragma once

#if __cplusplus <= 202002L
#error "Spool needs C++23: compile with -std=c++23"
#endif

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace spool {

using std::int32_t;
using std::int64_t;
using std::uint8_t;

/// The most axes that a tensor can have.
inline constexpr int kMaxRank = 8;

/// Up to kMaxRank integers, one per axis, held without the heap.
class Dims {
 public:
  /// From nothing, a braced list or a vector. Throws past kMaxRank.
  Dims() = default;
  Dims(std::initializer_list<int64_t> values) : Dims(from(values.begin(), values.end())) {}
  Dims(const std::vector<int64_t>& values)
      : Dims(from(values.data(), values.data() + values.size())) {}

  /// The integers in [first, last).
  static Dims from(const int64_t* first, const int64_t* last) {
    Dims dims;
    for (; first != last; ++first) dims.push_back(*first);
    return dims;
  }
  /// `count` copies of `value`.
  static Dims filled(int64_t count, int64_t value);
  /// 0, 1, ..., count - 1.
  static Dims iota(int64_t count);

  /// These are as for a std::vector.
  int64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int64_t& operator[](int64_t i) { return values_[i]; }
  int64_t operator[](int64_t i) const { return values_[i]; }
  int64_t& back() { return values_[size_ - 1]; }
  int64_t back() const { return values_[size_ - 1]; }
  int64_t* begin() { return values_.data(); }
  int64_t* end() { return begin() + size_; }
  const int64_t* begin() const { return values_.data(); }
  const int64_t* end() const { return begin() + size_; }

  /// Appends `value`. Throws past kMaxRank.
  void push_back(int64_t value) {
    if (size_ >= kMaxRank) throw_too_many();
    values_[size_++] = value;
  }
  /// A copy with `value` inserted before position `i`.
  Dims inserted(int64_t i, int64_t value) const;
  /// A copy without position `i`.
  Dims erased(int64_t i) const;
  /// A copy with `value` at position `i`.
  Dims replaced(int64_t i, int64_t value) const;
  /// Positions [first, last).
  Dims slice(int64_t first, int64_t last) const { return from(begin() + first, begin() + last); }
  /// These integers followed by `tail`.
  Dims joined(const Dims& tail) const;

  /// Whether `value` is among the integers.
  bool contains(int64_t value) const { return std::ranges::contains(*this, value); }
  /// The product of the integers; for a shape, the number of elements.
  int64_t product() const {
    int64_t result = 1;
    for (const int64_t value : *this) result *= value;
    return result;
  }

  /// Whether both hold the same integers in the same order.
  friend bool operator==(const Dims& a, const Dims& b) {
    if (a.size_ != b.size_) return false;
    for (int64_t i = 0; i < a.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  [[noreturn]] static void throw_too_many();

  std::array<int64_t, kMaxRank> values_{};
  int64_t size_ = 0;
};

/// The size of each axis.
using Shape = Dims;
/// The distance, in elements, between neighbours along each axis.
using Strides = Dims;

/// Dims that can also be written as one number: `sum(x, 1)` or `sum(x, {0, 1})`.
struct Ints : Dims {
  /// From whatever makes Dims, or from one integer.
  using Dims::Dims;
  Ints() = default;
  Ints(int64_t value) : Dims{value} {}
  Ints(const Dims& values) : Dims(values) {}
  /// These would silently become an axis, as in `max(x, 0.5)` or `sum(x, true)`.
  template <class T>
    requires std::is_floating_point_v<T> || std::is_same_v<T, bool>
  Ints(T value) = delete;
};

/// "[2, 3]".
std::string to_string(const Dims& dims);
/// Writes to_string().
std::ostream& operator<<(std::ostream& stream, const Dims& dims);

/// Turns an axis that may count from the end into one in [0, rank). Errors name `op`.
int64_t normalize_axis(std::string_view op, int64_t axis, int64_t rank);

/// normalize_axis for each of `axes`, which must all differ.
Dims normalize_axes(std::string_view op, const Dims& axes, int64_t rank);

/// The shape that `a` and `b` broadcast to, by NumPy's rules. Errors name `op`.
Shape broadcast_shapes(std::string_view op, const Shape& a, const Shape& b);

/// Whether `from` can be broadcast to exactly `to`.
bool broadcasts_to(const Shape& from, const Shape& to);

/// Throws unless no size is negative and the elements can be counted in 64 bits.
void check_shape(const Shape& shape);

}  // namespace spool
