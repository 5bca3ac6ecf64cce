#pragma once

// What the ops that read or write at given indices share.

#include <spool/kernels/gather.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {

using kernels::Collision;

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

/// Throws, naming `op`, unless `index` has `x`'s rank and is no larger than it outside `dim`.
void check_index_shape(std::string_view op, const Tensor& x, int64_t dim, const Tensor& index);

}  // namespace spool
