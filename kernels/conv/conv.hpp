#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

/// How a convolution's window moves, with one entry per spatial axis. The padding at the far end
/// follows from the shapes of the arrays.
struct ConvGeometry {
  Dims stride;
  Dims dilation;
  Dims padding;
  int64_t groups = 1;
};

/// The three arrays of a convolution, all float32 or all float64: x is [N, C, ...], weight is
/// [out, C / groups, ...] and y is [N, out, ...].
struct ConvArrays {
  Array x, weight, y;
};

/// Fills the channels-last `arrays.y`. `bias` is optional.
void conv_forward(const ConvArrays& arrays, const Array& bias, bool relu,
                  const ConvGeometry& geometry);

/// Fills the channels-last `grads.x` and the row-major `grads.weight`, each if it is defined, from
/// `grads.y`. The first needs `weight`, the second `x`.
void conv_backward(const ConvArrays& grads, const Array& x, const Array& weight,
                   const ConvGeometry& geometry);

}  // namespace spool::kernels
