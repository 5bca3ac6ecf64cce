#pragma once

// The ways to compute a convolution, among which conv.cpp chooses. They get arrays that are not
// empty, a contiguous weight and bias, and a channels-last gradient of y.

#include <spool/kernels/conv/windows.hpp>

namespace spool::kernels {

/// Any convolution, as matrix products that read the windows where they lie.
namespace direct {
void forward(const ConvArrays& arrays, const Array& bias, bool relu, const ConvGeometry& geometry);
void backward(const ConvArrays& grads, const Array& x, const Array& weight,
              const ConvGeometry& geometry);
}  // namespace direct

/// One filter per channel, where there is no product to speak of: vectors run along the channels.
namespace depthwise {
void forward(const ConvArrays& arrays, const Array& bias, bool relu, const ConvGeometry& geometry);
void backward(const ConvArrays& grads, const Array& x, const Array& weight,
              const ConvGeometry& geometry);
}  // namespace depthwise

/// 3x3 windows with stride one, in a quarter of the multiplications. x is channels-last.
namespace winograd {
bool pays_off(const Shape& weight, const Shape& y, const ConvGeometry& geometry);
void forward(const ConvArrays& arrays, const Array& bias, bool relu, const ConvGeometry& geometry);
void backward(const ConvArrays& grads, const Array& x, const Array& weight,
              const ConvGeometry& geometry);
}  // namespace winograd

}  // namespace spool::kernels
