#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

/// Copies `from`, broadcast and converted, into `to`. They must not overlap.
void copy(const Array& to, const Array& from);

/// Sets every element of `to`.
void fill(const Array& to, double value);

/// A new row-major array with `value` everywhere.
Array full(const Shape& shape, double value, DType dtype);

/// A new array with `from`'s elements and memory order.
Array clone(const Array& from);

/// `from` itself if it has these dense strides and this dtype, else a copy that has.
Array with_layout(const Array& from, const Strides& strides, DType dtype);

/// `from` itself if it has this dtype, else a copy that has. An undefined array stays so.
Array with_dtype(const Array& from, DType dtype);

/// `from` itself if it is row-major, else a copy that is. An undefined array stays so.
Array contiguous(const Array& from);

/// `from` itself if its axis 1 is innermost and the others are row-major, else such a copy.
Array channels_last(const Array& from);

}  // namespace spool::kernels
