#pragma once

#include <span>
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
  bool accumulate = false;  ///< Adds to what C holds.
  /// If not zero, A is paired() along the first axis of its depth, and B, which is not, is this
  /// deep. One of B's strides is one.
  int64_t unpaired_depth = 0;
};

inline constexpr std::size_t kMostAtOnce = 3;

/// Computes up to kMostAtOnce independent ones of one dtype, in one parallel region if they are
/// large enough.
void contract(std::span<const Contraction> contractions);
inline void contract(const Contraction& contraction) { contract(std::span(&contraction, 1)); }

/// c = a b over any leading axes, which all three share. c's last axis is contiguous, and `bias`,
/// if defined, has one element per column of an unbatched c.
void matmul(const Array& c, const Array& a, const Array& b, const Array& bias = {},
            bool relu = false);

/// The gradient of y = x weight' + bias, and room for those of the others that are wanted. All but
/// the bias are matrices.
struct LinearGradients {
  Array y, x, weight, bias;
  bool accumulate = false;  ///< Adds to what `weight` and `bias` hold.
};

/// Needs `x` for the weight's gradient, and `weight` for x's.
void linear_backward(const LinearGradients& grads, const Array& x, const Array& weight);

}  // namespace spool::kernels
