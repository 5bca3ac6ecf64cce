#pragma once

// Ops that return a new tensor with values put where integer tensors or masks say. An index out of
// range is an error. Values that meet are taken in order, on any number of threads.

#include <spool/autograd/tensor.hpp>

namespace spool {

/// `x` with `src[i][j][k]` at `[i][index[i][j][k]][k]` when `dim` is 1, and likewise for other
/// axes. Of values that meet, the last stays, and only it has a gradient. `src` may be one number.
Tensor scatter(const Tensor& x, int64_t dim, const Tensor& index, const Operand& src);

/// The same, with the values added to `x`'s.
Tensor scatter_add(const Tensor& x, int64_t dim, const Tensor& index, const Operand& src);

/// `x` with slice i of `source` along `dim` added to its slice `index[i]`.
Tensor index_add(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source);

/// Zeros of `shape` with `updates` added at the coordinates that the last axis of `indices`, of
/// length k, holds; a vector of indices means k = 1. `updates` has the other axes of `indices`,
/// followed by those of `shape` from k on.
Tensor scatter_nd(const Tensor& indices, const Tensor& updates, const Shape& shape);

/// `default_value` in `shape`, with `values` (one, or one each) at the coordinates `indices`:
/// [count, shape.size()], or for a vector also [count] or a scalar. The last of duplicates stays.
Tensor sparse_to_dense(const Tensor& indices, const Operand& values, const Shape& shape,
                       const Operand& default_value = 0);

/// Row i of the result is the sum of the slices of `x` whose id is i. `segment_ids` has the shape
/// of `x`'s first axes. Slices with a negative id are dropped.
Tensor unsorted_segment_sum(const Tensor& x, const Tensor& segment_ids, int64_t num_segments);

/// `x` with the one number `value` wherever the bool `mask` holds. `x` and `mask` broadcast.
Tensor masked_fill(const Tensor& x, const Tensor& mask, const Operand& value);

}  // namespace spool
