#pragma once

// Elementwise functions. Those with fractional results turn integers into float32.

#include <spool/autograd/tensor.hpp>

namespace spool {

/// -x.
Tensor neg(const Tensor& x);
/// e to the x.
Tensor exp(const Tensor& x);
/// The natural logarithm.
Tensor log(const Tensor& x);
/// The square root.
Tensor sqrt(const Tensor& x);
/// The hyperbolic tangent.
Tensor tanh(const Tensor& x);

inline Tensor operator-(const Tensor& x) { return neg(x); }

}  // namespace spool
