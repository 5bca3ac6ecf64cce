#include <numbers>
#include <spool/kernels/activation.hpp>
#include <spool/kernels/special.hpp>
#include <spool/kernels/trigonometry.hpp>
#include <spool/ops/internal/elementwise.hpp>

namespace spool {
namespace {

struct Atan2 final : BinaryOpOfBoth {
  explicit Atan2(DType dtype) : BinaryOpOfBoth("atan2", kernels::atan2, dtype) {}
  Tensor left_gradient(Arg grad) override { return gradient(grad, saved(0), saved(1), 1); }
  Tensor right_gradient(Arg grad) override { return gradient(grad, saved(1), saved(0), -1); }

  static Tensor gradient(Arg grad, Arg own, Arg other, double sign) {
    if (!is_grad_enabled()) {
      return map_unrecorded(kernels::atan2_backward, {grad.array(), own.array(), other.array()},
                            grad, grad.dtype(), {&sign, 1});
    }
    const auto squared = [&](Arg x) { return square(cast(x, grad.dtype())); };
    return quotient_or_zero(sign * grad * other, squared(own) + squared(other));
  }
};

// Derivative n + 1 of lgamma.
Tensor polygamma(double n, const Tensor& x) {
  const auto gradient = [n](Arg grad, Arg x) { return grad * polygamma(n + 1, x); };
  const kernels::Formula& formula = n == 0 ? kernels::digamma : kernels::polygamma;
  return unary(x, {"polygamma", formula, Keep::Input, gradient, nullptr, {Setting{"n", n}}});
}

}  // namespace

Tensor sin(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg x) { return grad * cos(x); };
  return unary(x, {"sin", kernels::sin, Keep::Input, gradient});
}

Tensor cos(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg x) { return -grad * sin(x); };
  return unary(x, {"cos", kernels::cos, Keep::Input, gradient});
}

Tensor tan(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg y) { return grad * (1 + square(y)); };
  return unary(x, {"tan", kernels::tan, Keep::Output, gradient});
}

Tensor asin(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg x) { return grad * rsqrt((1 - x) * (1 + x)); };
  return unary(x, {"asin", kernels::asin, Keep::Input, gradient});
}

Tensor acos(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg x) { return -grad * rsqrt((1 - x) * (1 + x)); };
  return unary(x, {"acos", kernels::acos, Keep::Input, gradient});
}

Tensor atan(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg x) { return grad / (1 + square(x)); };
  return unary(x, {"atan", kernels::atan, Keep::Input, gradient});
}

Tensor atan2(const Operand& y, const Operand& x) {
  return apply<Atan2>({y, x}, at_least_floating(result_type(y, x)));
}

Tensor sinh(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg x) { return grad * cosh(x); };
  return unary(x, {"sinh", kernels::sinh, Keep::Input, gradient});
}

Tensor cosh(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg x) { return grad * sinh(x); };
  return unary(x, {"cosh", kernels::cosh, Keep::Input, gradient});
}

Tensor tanh(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg y) { return grad * (1 - square(y)); };
  return unary(x, {"tanh", kernels::tanh, Keep::Output, gradient, &kernels::tanh_backward});
}

Tensor asinh(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg x) { return grad * rsqrt(square(x) + 1); };
  return unary(x, {"asinh", kernels::asinh, Keep::Input, gradient});
}

Tensor acosh(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg x) { return grad * rsqrt((x - 1) * (x + 1)); };
  return unary(x, {"acosh", kernels::acosh, Keep::Input, gradient});
}

Tensor atanh(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg x) { return grad / ((1 - x) * (1 + x)); };
  return unary(x, {"atanh", kernels::atanh, Keep::Input, gradient});
}

Tensor erf(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg x) {
    return grad * (2 * std::numbers::inv_sqrtpi * exp(-square(x)));
  };
  return unary(x, {"erf", kernels::erf, Keep::Input, gradient});
}

Tensor lgamma(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg x) { return grad * polygamma(0, x); };
  return unary(x, {"lgamma", kernels::lgamma, Keep::Input, gradient});
}

}  // namespace spool
