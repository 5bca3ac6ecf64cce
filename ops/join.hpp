#pragma once

#include <spool/autograd/tensor.hpp>
#include <vector>

namespace spool {

/// Joins tensors along `dim`; their other sizes must agree. A scalar among vectors is one element.
Tensor concat(const std::vector<Tensor>& tensors, int64_t dim = 0);

/// Joins tensors of one shape along a new axis `dim`.
Tensor stack(const std::vector<Tensor>& tensors, int64_t dim = 0);

/// Views of consecutive pieces of `x` along `dim`, with `sizes` that add up to that axis.
std::vector<Tensor> split(const Tensor& x, const std::vector<int64_t>& sizes, int64_t dim = 0);

/// Views of pieces of `size` along `dim`; the last may be shorter.
std::vector<Tensor> split(const Tensor& x, int64_t size, int64_t dim = 0);

/// Makes `split(x, {n})` a list of sizes.
inline std::vector<Tensor> split(const Tensor& x, std::initializer_list<int64_t> sizes,
                                 int64_t dim = 0) {
  return split(x, std::vector<int64_t>(sizes), dim);
}

/// Views of the pieces between cuts at the ascending `indices` along `dim`.
std::vector<Tensor> tensor_split(const Tensor& x, const std::vector<int64_t>& indices,
                                 int64_t dim = 0);

/// Views of at most `chunks` pieces of one size along `dim`; the last may be shorter.
std::vector<Tensor> chunk(const Tensor& x, int64_t chunks, int64_t dim = 0);

/// A view of each position along `dim`, without that axis. It undoes stack().
std::vector<Tensor> unstack(const Tensor& x, int64_t dim = 0);

}  // namespace spool
