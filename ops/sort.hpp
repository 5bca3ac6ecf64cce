#pragma once

// Sorting is stable: ties keep their order. NaN is larger than any number.

#include <spool/autograd/tensor.hpp>

namespace spool {

/// Elements in order, and the int64 positions that they came from.
struct Sorted {
  Tensor values;   ///< Gradients flow back to where they came from.
  Tensor indices;  ///< Along the sorted axis, as gather() takes them.
};

/// `x` sorted along `dim`.
Sorted sort(const Tensor& x, int64_t dim = -1, bool descending = false);

/// The positions that sort `x` along `dim`.
Tensor argsort(const Tensor& x, int64_t dim = -1, bool descending = false);

/// The `k` largest elements along `dim`, or the smallest, with the most extreme first.
Sorted topk(const Tensor& x, int64_t k, int64_t dim = -1, bool largest = true);

}  // namespace spool
