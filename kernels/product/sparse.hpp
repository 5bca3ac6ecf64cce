#pragma once

// A ReLU leaves half of its results zero or more, and as many of its gradients; dropout and max
// pooling add to that. A product need not multiply them.

#include <spool/kernels/product/index_space.hpp>
#include <spool/kernels/product/micro_kernel.hpp>

namespace spool::kernels {

/// The micro-kernel that skips A's zeros, unless they meet an infinity or a NaN, if that gains;
/// else the plain one. Both give the same bits, unless rows of C overlap. It judges by the shape
/// and by a sample of A, whose elements lie at `a + row + depth`.
template <class T>
MicroKernel<T> kernel_for_values(const T* a, const IndexSpace& rows, const IndexSpace& depth,
                                 int64_t cols);

}  // namespace spool::kernels
