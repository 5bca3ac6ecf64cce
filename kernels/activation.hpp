#pragma once

#include <numbers>
#include <spool/kernels/map.hpp>

namespace spool::kernels {

/// gelu_tanh(x) is x sigmoid(kGeluScale (x + kGeluCubic x^3)).
inline constexpr double kGeluScale = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
inline constexpr double kGeluCubic = 0.044715;

/// Of (x).
extern const Formula relu, tanh, sigmoid, silu, gelu, gelu_tanh, mish, hardsigmoid, hardswish;

/// Of (grad, y): the gradient of x, from the gradient of the output y.
extern const Formula relu_backward, tanh_backward, sigmoid_backward;

/// Of (grad, x): the same, from the input x.
extern const Formula silu_backward, gelu_backward, gelu_tanh_backward, mish_backward,
    hardsigmoid_backward, hardswish_backward;

// These are of (x) and of (grad, x), with the settings named.
extern const Formula leaky_relu, leaky_relu_backward;  ///< The slope.
extern const Formula elu, elu_backward;                ///< alpha and a scale for the result.
extern const Formula softplus, softplus_backward;      ///< beta and the threshold.

/// Of (x, slope), of (grad, x, slope) and of (grad, x).
extern const Formula prelu, prelu_backward, prelu_slope_backward;

}  // namespace spool::kernels
