#pragma once

#include <spool/core/array.hpp>
#include <spool/kernels/product/index_space.hpp>

namespace spool::kernels {

/// A batch of products C = A B, in float32 or float64. The rows and depth of A are index spaces,
/// which is all it takes to make a convolution, or its weight gradient, a matrix product.
struct Contraction {
  DType dtype = DType::Float32;
  struct {
    const void* data = nullptr;
    IndexSpace batch, rows, depth;
  } a;
  struct {
    const void* data = nullptr;
    IndexSpace batch;
    int64_t depth_stride = 0, col_stride = 0;
  } b;
  struct {
    void* data = nullptr;
    IndexSpace batch, rows;
    int64_t cols = 0;  ///< They are contiguous.
  } c;
  const void* bias = nullptr;  ///< Optional: [batch, cols], contiguous.
  bool relu = false;
  /// If not zero, A is paired() along the first axis of its depth, and B, which is not, is this
  /// deep. One of B's strides is one.
  int64_t unpaired_depth = 0;
};

/// Computes it, on all threads if it is large enough.
void contract(const Contraction& contraction);

/// c = a b over any leading axes, which all three share. c's last axis is contiguous, and `bias`,
/// if defined, has one element per column of an unbatched c.
void matmul(const Array& c, const Array& a, const Array& b, const Array& bias = {},
            bool relu = false);

}  // namespace spool::kernels
