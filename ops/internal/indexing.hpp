#pragma once

// What the ops that only move elements share.

#include <spool/kernels/gather.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {

using kernels::Collision;

/// An op that does no arithmetic on its elements, and so takes strings too.
class Rearrangement : public Function {
 public:
  using Function::Function;
  bool takes_strings() const final { return true; }
};

/// Throws, naming `op` and both dtypes, if one is string and the other is not.
void check_convertible(std::string_view op, DType from, DType to);

/// Throws, naming `op` and `dtype`, unless that is bool, an integer or real floating point.
void check_real(std::string_view op, DType dtype);

/// Throws, naming `op`, unless `value` has no axes.
void check_one_number(std::string_view op, const Tensor& value);

/// The same, and throws if it is beyond the range of an integer `dtype` that it is to fill.
void check_fill_value(std::string_view op, const Tensor& value, DType dtype);

/// An uninitialised, row-major array. Throws, naming `op`, for a shape that none can have.
Array checked_empty(std::string_view op, const Shape& shape, DType dtype);

/// An uninitialised array of `model`'s rank: channels-last if that is, else row-major.
Array empty_in_layout_of(const Array& model, const Shape& shape, DType dtype);

/// -1, 0 or 1 for each pair of strings, as the one in `a` sorts before, with or after that in `b`.
Tensor string_order(std::string_view op, const Tensor& a, const Tensor& b);

/// The integer `index` as int64. Throws, naming `op`, unless each value is in [0, `size`).
Tensor checked_index(std::string_view op, const Tensor& index, int64_t size);

/// The row-major positions in `shape` that one index tensor per axis names. They broadcast, and may
/// count from the end if `from_end`.
Tensor flat_index(std::string_view op, const std::vector<Tensor>& indices, const Shape& shape,
                  bool from_end);

// The index of the next three has been checked. It is either a vector, which picks whole slices
// along `dim`, or has `x`'s rank, and picks one element for each of its own.

/// The picked elements of `x`.
Tensor gather_along(std::string_view op, const Tensor& x, int64_t dim, const Tensor& index);

/// `x` with `values`, which have its dtype and broadcast, put at the picked elements.
Tensor scatter_along(std::string_view op, const Tensor& x, int64_t dim, const Tensor& index,
                     const Tensor& values, Collision collision);

/// The same in place, and outside the tape.
void scatter_into(const Array& x, int64_t dim, const Array& index, const Array& values,
                  Collision collision);

/// Zeros that take no memory, to scatter into.
Tensor broadcast_zeros(const Shape& shape, DType dtype);

/// `x`, with one axis if it has none. Ops along an axis treat a scalar so.
inline Tensor at_least_vector(const Tensor& x) { return x.dim() == 0 ? reshape(x, {1}) : x; }

/// Throws, naming `op`, unless `index` has `x`'s rank and is no larger than it outside `dim`.
void check_index_shape(std::string_view op, const Tensor& x, int64_t dim, const Tensor& index);

}  // namespace spool
