#pragma once

// The ways to compute a convolution that is not empty. Each prepares the contiguous weight once,
// and gives a function that threads then call on any number of the batch's images.

#include <functional>
#include <spool/kernels/conv/windows.hpp>

namespace spool::kernels {

/// Fills the channels-last y.
using ConvForward = std::function<void(const Array& y, const Array& x)>;

/// `y` is given, and the others are filled if they are defined. The images are channels-last, and
/// the weight has by_tap_strides().
struct ConvParts {
  Array x, weight, y;
  /// Only if takes_norm(), with both gradients wanted: what x has yet to go through, and room for
  /// that norm's channel_gradient_sums().
  const ChannelAffine* norm = nullptr;
  ChannelSums* norm_sums = nullptr;
};

/// `x` is needed for the weight's gradient.
using ConvBackward = std::function<void(const ConvParts& grads, const Array& x)>;

/// The part of that which fills x's gradient.
using InputGradient = std::function<void(const Array& grad_x, const Array& grad_y)>;

/// The layout [window..., inputs, outputs], in which a weight's gradient is summed.
Strides by_tap_strides(const Shape& weight);

/// These choose among the algorithms below. Backward needs the weight only for x's gradient.
ConvForward prepare_forward(const ConvGeometry& g, const Array& weight, const Array& bias,
                            bool relu);
ConvBackward prepare_backward(const ConvGeometry& g, DType dtype, const Array& weight);
/// Whether that backward can apply a norm as it reads x.
bool takes_norm(const ConvGeometry& g, DType dtype);

/// Any convolution, as matrix products that read the windows where they lie.
namespace direct {
ConvForward forward(const ConvGeometry& g, const Array& weight, const Array& bias, bool relu);
ConvBackward backward(const ConvGeometry& g, DType dtype, const Array& weight);
InputGradient input_gradient(const ConvGeometry& g, const Array& weight);
}  // namespace direct

/// With few output channels, most lanes of a vector would idle. This restates the convolution so
/// that several neighbouring pixels of y count as one with that many times the channels.
namespace pixel_groups {
bool pays_off(const ConvGeometry& g, DType dtype);
ConvForward forward(const ConvGeometry& g, const Array& weight, const Array& bias, bool relu);
ConvBackward backward(const ConvGeometry& g, DType dtype, const Array& weight);
}  // namespace pixel_groups

/// On small images, much of a window is padding. This multiplies only what lies inside.
namespace clipped {
/// In a batch or a chunk of one, below which the products at the corners are too thin.
inline constexpr int64_t kFewestImages = 8;
bool pays_off(const ConvGeometry& g);
ConvForward forward(const ConvGeometry& g, const Array& weight, const Array& bias, bool relu);
ConvBackward backward(const ConvGeometry& g, DType dtype, const Array& weight);
InputGradient input_gradient(const ConvGeometry& g, const Array& weight);
}  // namespace clipped

/// One filter per channel, where there is no product to speak of: vectors run along the channels.
namespace depthwise {
ConvForward forward(const ConvGeometry& g, const Array& weight, const Array& bias, bool relu);
ConvBackward backward(const ConvGeometry& g, DType dtype, const Array& weight);
}  // namespace depthwise

/// Windows of 3x3 to 5x5 with stride one, in a quarter to a third of the multiplications.
namespace winograd {
bool pays_off(const ConvGeometry& g);
ConvForward forward(const ConvGeometry& g, const Array& weight, const Array& bias, bool relu);
ConvBackward backward(const ConvGeometry& g, DType dtype, const Array& weight);

// These two take one group, whose arrays may be slices of the whole ones.

/// For a weight that fits a core's cache.
namespace cached {
ConvForward forward(const ConvGeometry& g, const Array& weight, const Array& bias, bool relu);
ConvBackward backward(const ConvGeometry& g, DType dtype, const Array& weight);
}  // namespace cached

/// For a larger one.
namespace staged {
ConvForward forward(const ConvGeometry& g, const Array& weight, const Array& bias, bool relu);
ConvBackward backward(const ConvGeometry& g, DType dtype, const Array& weight);
}  // namespace staged
}  // namespace winograd

/// Max pooling passes a gradient to one pixel in each of its windows. This takes the weight's
/// gradient from those alone: `grads.y` is that of the pooled result, which came from `positions`.
namespace pooled {
bool pays_off(const ConvGeometry& g, const PoolWindows& pool, DType dtype);
void weight_gradient(const ConvParts& grads, const Array& positions, const Array& x,
                     const ConvGeometry& g);
}  // namespace pooled

}  // namespace spool::kernels
