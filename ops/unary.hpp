#pragma once

// Elementwise functions. Those with fractional results turn integers into float32.

#include <optional>
#include <spool/autograd/tensor.hpp>

namespace spool {

/// -x.
Tensor neg(const Tensor& x);
/// |x|. A complex tensor gives float32.
Tensor abs(const Tensor& x);
/// -1, 0 or 1, as x is below, at or above zero. NaN gives 0.
Tensor sign(const Tensor& x);
/// 1 above zero and `alpha` otherwise. NaN stays NaN.
Tensor step(const Tensor& x, double alpha = 0);

/// The largest whole number not above x.
Tensor floor(const Tensor& x);
/// The smallest whole number not below x.
Tensor ceil(const Tensor& x);
/// The nearest whole number. Halves go to the even one.
Tensor round(const Tensor& x);
/// x limited to [min, max]. Each bound is a number, a tensor or `{}` for none.
Tensor clamp(const Tensor& x, const std::optional<Operand>& min,
             const std::optional<Operand>& max = {});

/// x * x.
Tensor square(const Tensor& x);
/// The square root.
Tensor sqrt(const Tensor& x);
/// 1 / sqrt(x).
Tensor rsqrt(const Tensor& x);
/// 1 / x.
Tensor reciprocal(const Tensor& x);

/// e to the x.
Tensor exp(const Tensor& x);
/// exp(x) - 1, accurate near zero.
Tensor expm1(const Tensor& x);
/// The natural logarithm.
Tensor log(const Tensor& x);
/// log(1 + x), accurate near zero.
Tensor log1p(const Tensor& x);
/// The logarithm to base 2, exact at powers of two.
Tensor log2(const Tensor& x);
/// The logarithm to base 10, exact at whole powers of ten.
Tensor log10(const Tensor& x);

/// Whether x is NaN, as bool.
Tensor isnan(const Tensor& x);
/// Whether x is either infinity, as bool.
Tensor isinf(const Tensor& x);
/// Whether x is neither infinite nor NaN, as bool.
Tensor isfinite(const Tensor& x);

/// neg().
inline Tensor operator-(const Tensor& x) { return neg(x); }

}  // namespace spool
