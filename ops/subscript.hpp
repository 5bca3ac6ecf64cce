#pragma once

// NumPy's indexing. Python's `x[1:, ..., None, rows]` is `x[Slice(1), Ellipsis, NewAxis, rows]`.

#include <concepts>
#include <initializer_list>
#include <memory>
#include <optional>
#include <spool/autograd/tensor.hpp>
#include <variant>
#include <vector>

namespace spool {

/// Python's `start:end:step`. `Slice()` is a whole axis, and `Slice({}, 3)` its first three.
struct Slice {
  /// Bounds may count from the end, and are clamped.
  explicit Slice(std::optional<int64_t> start = {}, std::optional<int64_t> end = {},
                 int64_t step = 1)
      : start(start), end(end), step(step) {}

  std::optional<int64_t> start;  ///< The first position; none means the axis's own start.
  std::optional<int64_t> end;    ///< Left out of the range; none runs to the axis's end.
  int64_t step;                  ///< The distance between positions.
};

/// Subscripts that hold no number.
enum class Marker : std::uint8_t {
  NewAxis,   ///< Inserts an axis of size one.
  Ellipsis,  ///< Stands for all the axes that the other subscripts leave.
};
/// NumPy's `None`.
inline constexpr Marker NewAxis = Marker::NewAxis;
/// NumPy's `...`.
inline constexpr Marker Ellipsis = Marker::Ellipsis;

/// One item between the brackets: a position, a range, a marker, an integer tensor or a bool mask.
struct Subscript {
  /// From each kind of item.
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  Subscript(T position) : value(static_cast<int64_t>(position)) {}
  Subscript(const Slice& range) : value(range) {}
  Subscript(Marker marker) : value(marker) {}
  Subscript(Tensor index) : value(std::move(index)) {}

  std::variant<int64_t, Slice, Marker, Tensor> value;  ///< The item as it was given.
};

/// All the items between the brackets.
class Subscripts {
 public:
  /// From a list, or from a lone item other than a position.
  Subscripts(std::initializer_list<Subscript> list) : items(list) {}
  Subscripts(std::vector<Subscript> list) : items(std::move(list)) {}
  Subscripts(const Slice& range) : items{range} {}
  Subscripts(Marker marker) : items{marker} {}
  Subscripts(const Tensor& index) : items{index} {}

  std::vector<Subscript> items;  ///< From the first axis on.
};

/// What `x[...]` gives: a view of `x` or, if a subscript is a tensor, a copy. Either way, assigning
/// to the expression itself writes to `x`. Kept in a variable, it is a Tensor like any other.
class Indexed : public Tensor {  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
 public:
  /// Where in `x` a copy came from.
  struct Origin;

  /// For Spool's own use. `origin` is null for a view.
  Indexed(Tensor elements, std::shared_ptr<const Origin> origin)
      : Tensor(std::move(elements)), origin_(std::move(origin)) {}
  Indexed(const Indexed&) = default;
  Indexed(Indexed&&) noexcept = default;
  ~Indexed() = default;

  /// Assigning to a variable makes it refer to `other`.
  Indexed& operator=(const Indexed& other) & = default;
  Indexed& operator=(Indexed&& other) & noexcept = default;
  Indexed& operator=(Tensor other) & { return *this = Indexed(std::move(other), nullptr); }

  /// These write to `x`. An element that is named twice gets the last of its values.
  void operator=(const Operand& value) &&;  // NOLINT(misc-unconventional-assign-operator)
  void operator+=(const Operand& value) &&;
  void operator-=(const Operand& value) &&;
  void operator*=(const Operand& value) &&;
  void operator/=(const Operand& value) &&;
  void operator%=(const Operand& value) &&;
  friend void copy(Indexed&& target, const Operand& source);
  friend void fill(Indexed&& target, const Operand& value);

  /// Indexes further. Assigning to part of a copy, as in `x[mask][0] = 1`, would be lost; it
  /// throws.
  Indexed operator[](const Subscripts& subscripts) &&;
  Indexed operator[](int64_t index) &&;
  using Tensor::operator[];

 private:
  std::shared_ptr<const Origin> origin_;  // Null for a view.
};  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

/// The masks of strided_slice(). Bit i of each is about entry i of `begin`, `end` and `strides`.
struct StridedSliceOptions {
  std::uint32_t begin_mask = 0;        ///< The range starts where the axis does.
  std::uint32_t end_mask = 0;          ///< The range runs to the end of the axis.
  std::uint32_t ellipsis_mask = 0;     ///< The entry is an Ellipsis.
  std::uint32_t new_axis_mask = 0;     ///< The entry is a NewAxis.
  std::uint32_t shrink_axis_mask = 0;  ///< The entry is the one position `begin[i]`.
};

/// TensorFlow's spelling of the view `x[begin[0]:end[0]:strides[0], ...]`. No strides means ones.
Tensor strided_slice(const Tensor& x, const std::vector<int64_t>& begin,
                     const std::vector<int64_t>& end, const std::vector<int64_t>& strides = {},
                     const StridedSliceOptions& options = {});

}  // namespace spool
