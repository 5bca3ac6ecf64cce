#pragma once

// Ops that rearrange a tensor. The result shares the input's elements, except where noted.

#include <optional>
#include <spool/autograd/tensor.hpp>
#include <string_view>
#include <vector>

namespace spool {

/// `x`'s elements in row-major order under `shape`, in which one size may be -1. It is a copy when
/// no strides can express it.
Tensor reshape(const Tensor& x, const Shape& shape);

/// Merges axes `start_dim` to `end_dim`, both included, as reshape() does.
Tensor flatten(const Tensor& x, int64_t start_dim = 0, int64_t end_dim = -1);

/// Drops those of `dims` that have size one; by default, all such axes.
Tensor squeeze(const Tensor& x, const Ints& dims = {});

/// Inserts an axis of size one at `dim`.
Tensor unsqueeze(const Tensor& x, int64_t dim);

/// Axis i of the result is axis `dims[i]` of `x`.
Tensor permute(const Tensor& x, const Dims& dims);

/// Swaps two axes.
Tensor transpose(const Tensor& x, int64_t dim0, int64_t dim1);
/// Reverses the order of all axes.
Tensor transpose(const Tensor& x);

/// Moves each axis in `source` to the matching place in `destination`; the rest keep their order.
Tensor movedim(const Tensor& x, const Ints& source, const Ints& destination);

/// Repeats `x` along new and size-one axes until it has `shape`. The result cannot be written to.
Tensor broadcast_to(const Tensor& x, const Shape& shape);

/// Each of the vectors or scalars, broadcast over the grid that they span together: vector i runs
/// along axis i. `indexing` is "ij", or "xy" to swap the first two axes.
std::vector<Tensor> meshgrid(const std::vector<Tensor>& tensors, std::string_view indexing = "ij");

/// Python's `start:end:step` along `dim`. Bounds may count from the end, and are clamped.
Tensor slice(const Tensor& x, int64_t dim, std::optional<int64_t> start,
             std::optional<int64_t> end = {}, int64_t step = 1);

/// Position `index` along `dim`, without that axis.
Tensor select(const Tensor& x, int64_t dim, int64_t index);

/// The diagonal of axes `dim1` and `dim2`, as a last axis in their stead. A positive `offset` moves
/// it up.
Tensor diagonal(const Tensor& x, int64_t offset = 0, int64_t dim1 = 0, int64_t dim2 = 1);

}  // namespace spool
