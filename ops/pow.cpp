#include <spool/kernels/pow.hpp>
#include <spool/kernels/unary.hpp>
#include <spool/ops/internal/elementwise.hpp>

namespace spool {
namespace {

// At a zero base or exponent the formulas give 0 * infinity, where the derivative is zero.
struct Pow final : BinaryOp {
  explicit Pow(DType dtype) : BinaryOp("pow", kernels::pow, dtype) {}
  void keep(Arg base, Arg exponent, Arg y) override {
    save(base);
    save(exponent);
    save(needs_grad(1) ? y : Tensor());
  }
  Tensor left_gradient(Arg grad) override {
    const Tensor exponent = cast(saved(1), grad.dtype());
    return where(exponent == 0, 0, grad * (exponent * pow(saved(0), exponent - 1)));
  }
  Tensor right_gradient(Arg grad) override {
    const Tensor base = cast(saved(0), grad.dtype());
    return grad * where((base == 0) & (saved(1) >= 0), 0, saved(2) * log(base));
  }
};

// The usual exponents have much cheaper formulas.
Tensor pow_by_number(const Tensor& x, double exponent) {
  if (exponent == 2) return square(x);
  if (exponent == 1) return clone(x);
  if (exponent == 0.5) return sqrt(x);
  if (exponent == -0.5) return rsqrt(x);
  if (exponent == -1) return reciprocal(x);
  const auto gradient = [exponent](Arg grad, Arg x) {
    return exponent == 0 ? zero_gradient(grad) : grad * (exponent * pow_by_number(x, exponent - 1));
  };
  const kernels::Formula& formula = exponent == 3 ? kernels::cube : kernels::pow_by_setting;
  return unary(x,
               {"pow", formula, Keep::Input, gradient, nullptr, {Setting{"exponent", exponent}}});
}

}  // namespace

Tensor pow(const Operand& base, const Operand& exponent) {
  const DType dtype = result_type(base, exponent);
  if (exponent.is_number() && is_floating(dtype))
    return pow_by_number(cast(base, dtype), exponent.item<double>());
  check(!exponent.is_number() || !is_integer(dtype) || exponent.item<int64_t>() >= 0,
        "pow: {} has no negative powers; cast() the base to a floating-point type", dtype);
  return apply<Pow>({base, exponent}, dtype);
}

}  // namespace spool
