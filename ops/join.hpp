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

}  // namespace spool
