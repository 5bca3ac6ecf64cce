#pragma once

// Trigonometric, hyperbolic and special functions, elementwise. Integers become float32, and angles
// are in radians.

#include <spool/autograd/tensor.hpp>

namespace spool {

/// The sine.
Tensor sin(const Tensor& x);
/// The cosine.
Tensor cos(const Tensor& x);
/// The tangent.
Tensor tan(const Tensor& x);
/// The inverse sine.
Tensor asin(const Tensor& x);
/// The inverse cosine.
Tensor acos(const Tensor& x);
/// The inverse tangent.
Tensor atan(const Tensor& x);
/// The angle of the point (x, y), in [-pi, pi].
Tensor atan2(const Operand& y, const Operand& x);

/// The hyperbolic sine.
Tensor sinh(const Tensor& x);
/// The hyperbolic cosine.
Tensor cosh(const Tensor& x);
/// The hyperbolic tangent.
Tensor tanh(const Tensor& x);
/// The inverse hyperbolic sine.
Tensor asinh(const Tensor& x);
/// The inverse hyperbolic cosine.
Tensor acosh(const Tensor& x);
/// The inverse hyperbolic tangent.
Tensor atanh(const Tensor& x);

/// The error function.
Tensor erf(const Tensor& x);
/// The logarithm of the gamma function's magnitude.
Tensor lgamma(const Tensor& x);

}  // namespace spool
