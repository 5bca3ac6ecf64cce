#pragma once

// Ops that read the elements which integer tensors name. An index out of range is an error, and
// so is a negative one. The gradients of an element that is read twice add up.

#include <spool/autograd/tensor.hpp>

namespace spool {

/// The slices of `x` at `index` along `dim`. An index with several axes puts them all there.
Tensor index_select(const Tensor& x, int64_t dim, const Tensor& index);

/// In `index`'s shape, `x[i][index[i][j][k]][k]` when `dim` is 1, and likewise for other axes.
Tensor gather(const Tensor& x, int64_t dim, const Tensor& index);

/// The slices of `x` at the coordinates that the last axis of `indices`, of length k, holds. The
/// result has the other axes of `indices`, followed by those of `x` from k on.
Tensor gather_nd(const Tensor& x, const Tensor& indices);

/// The int64 coordinates [count, x.dim()] of the elements that are not zero, in row-major order.
Tensor nonzero(const Tensor& x);

}  // namespace spool
