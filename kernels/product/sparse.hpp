#pragma once

// A ReLU leaves half of its results zero or more, and as many of its gradients; dropout and max
// pooling add to that. A product need not multiply them.

#include <spool/kernels/product/index_space.hpp>
#include <spool/kernels/product/micro_kernel.hpp>

namespace spool::kernels::sparse {

/// Judges a product by its shape, and by a sample of A's elements, which lie at `a + row + depth`.
bool pays_off(const float* a, const IndexSpace& rows, const IndexSpace& depth, int64_t cols);

/// A micro-kernel that skips A's zeros, unless they meet an infinity or a NaN. It takes one panel
/// at a time, of some depth, and packs B by itself.
MicroKernel<float> kernel();

}  // namespace spool::kernels::sparse
