#pragma once

#include <spool/core/array.hpp>
#include <spool/kernels/norm/batch_norm.hpp>
#include <spool/kernels/pool.hpp>

namespace spool::kernels {

/// The shapes of a convolution, and how its window moves, with one entry per spatial axis. The
/// padding at the far end follows from the shapes.
struct ConvGeometry {
  Shape x;       ///< [N, C, ...].
  Shape weight;  ///< [out, C / groups, ...].
  Shape y;       ///< [N, out, ...].
  Dims stride;
  Dims dilation;
  Dims padding;
  int64_t groups = 1;
};

/// A convolution in float32 or float64 with the optional steps around it, which run while the
/// images are in cache: x, `before`, the weight, the bias, a ReLU, max pooling, y.
struct Convolution {
  const ConvGeometry& geometry;
  Array x = {};
  const ChannelAffine* before = nullptr;
  Array weight = {};
  Array bias = {};
  bool relu = false;
  const PoolWindows* pool = nullptr;
  Array positions = {};  ///< Of the maxima, as for max_pool().
  Array y = {};          ///< Channels-last.
};

/// Fills y, and the positions and y's `moments` if they are there.
void conv_forward(const Convolution& conv, ChannelMoments* moments = nullptr);

/// The gradient of y, and room for those of the others that are wanted.
struct ConvGradients {
  Array y;
  /// If given, y went on through a batch norm, and the gradient above is that of its result.
  const NormGradient* after = nullptr;
  /// Channels-last; of what `before` made of x. It may be `y` above if there is an `after`.
  Array x = {};
  ChannelSums* before = nullptr;  ///< As from channel_gradient_sums(). Needs `x`.
  Array weight = {};
  Array bias = {};
};

/// Needs conv's x for the weight's gradient, its weight for x's, and its y for a ReLU or an
/// `after`.
void conv_backward(const ConvGradients& grads, const Convolution& conv);

}  // namespace spool::kernels
