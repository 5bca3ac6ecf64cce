#include <cmath>
#include <spool/kernels/binary.hpp>
#include <spool/kernels/unary.hpp>
#include <spool/ops/internal/elementwise.hpp>

namespace spool {
namespace {

void check_not_bool(std::string_view op, const Tensor& x) {
  check(x.dtype() != DType::Bool, "{}: is not defined for bool", op);
}

Tensor classify(std::string_view op, const kernels::Formula& formula, const Tensor& x) {
  return unary(x, {.name = op, .formula = formula, .result = DType::Bool});
}

bool is_plain_bound(const std::optional<Operand>& bound) {
  return !bound || (bound->is_number() && bound->dtype() != DType::Complex64 &&
                    !std::isnan(bound->item<double>()));
}

// In float64, so that rounding to a narrower dtype removes the division's error.
Tensor log_to_base(std::string_view op, const Tensor& x, double base) {
  check_real(op, x.dtype());
  const Tensor y = log(cast(x, DType::Float64)) / std::log(base);
  if (x.dtype() != DType::Float64) return cast(y, at_least_floating(x.dtype()));
  // There is no wider dtype, and floor() of a power's logarithm must not come out one short.
  const Tensor whole = round(detach(y));
  return y + where(isfinite(whole) & (pow(base, whole) == x), whole - detach(y), 0);
}

}  // namespace

Tensor neg(const Tensor& x) {
  check_not_bool("neg", x);
  return unary(x,
               {"neg", kernels::neg, Keep::Nothing, [](Arg grad, Arg /*kept*/) { return -grad; }});
}

Tensor abs(const Tensor& x) {
  if (x.dtype() == DType::Complex64) {
    const auto gradient = [](Arg grad, Arg z) {
      if (is_grad_enabled()) return grad * z / where(z == 0, 1, abs(z));
      return map_unrecorded(kernels::abs_backward, {grad.array(), z.array()}, z, z.dtype());
    };
    return unary(x, {"abs", kernels::abs, Keep::Input, gradient, nullptr, {}, DType::Float32});
  }
  const auto gradient = [](Arg grad, Arg x) { return grad * sign(x); };
  return unary(x, {"abs", kernels::abs, Keep::Input, gradient, &kernels::abs_backward});
}

Tensor sign(const Tensor& x) { return unary(x, {"sign", kernels::sign}); }

Tensor step(const Tensor& x, double alpha) {
  return unary(x,
               {.name = "step", .formula = kernels::step, .settings = {Setting{"alpha", alpha}}});
}

Tensor floor(const Tensor& x) { return unary(x, {"floor", kernels::floor}); }
Tensor ceil(const Tensor& x) { return unary(x, {"ceil", kernels::ceil}); }
Tensor round(const Tensor& x) { return unary(x, {"round", kernels::round}); }

Tensor clamp_between(std::string_view op, const Tensor& x, double low, double high) {
  const auto gradient = [low, high](Arg grad, Arg x) {
    return where(map_unrecorded(kernels::clamp_backward, {ones({}, x.dtype()).array(), x.array()},
                                x, DType::Bool, std::array{low, high}),
                 grad, 0);
  };
  return unary(x, {op,
                   kernels::clamp,
                   Keep::Input,
                   gradient,
                   &kernels::clamp_backward,
                   {Setting{"min", low}, Setting{"max", high}}});
}

Tensor clamp(const Tensor& x, const std::optional<Operand>& min,
             const std::optional<Operand>& max) {
  check(min || max, "clamp: needs a min, a max or both");
  if (is_floating(x.dtype()) && is_plain_bound(min) && is_plain_bound(max)) {
    return clamp_between("clamp", x, min ? min->item<double>() : -HUGE_VAL,
                         max ? max->item<double>() : HUGE_VAL);
  }
  const Tensor raised = min ? larger_of("clamp", x, *min) : x;
  return max ? smaller_of("clamp", raised, *max) : raised;
}

Tensor square(const Tensor& x) {
  if (x.dtype() == DType::Complex64) return x * x;
  const auto gradient = [](Arg grad, Arg x) { return grad * (2 * x); };
  return unary(x.dtype() == DType::Bool ? cast(x, DType::Int64) : x,
               {"square", kernels::square, Keep::Input, gradient, &kernels::square_backward});
}

Tensor sqrt(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg y) { return grad / (2 * y); };
  return unary(x, {"sqrt", kernels::sqrt, Keep::Output, gradient, &kernels::sqrt_backward});
}

Tensor rsqrt(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg y) { return -0.5 * grad * (y * y * y); };
  return unary(x, {"rsqrt", kernels::rsqrt, Keep::Output, gradient, &kernels::rsqrt_backward});
}

Tensor reciprocal(const Tensor& x) {
  if (x.dtype() == DType::Complex64) return 1 / x;
  const auto gradient = [](Arg grad, Arg y) { return -grad * square(y); };
  return unary(x, {"reciprocal", kernels::reciprocal, Keep::Output, gradient});
}

Tensor exp(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg y) { return grad * y; };
  return unary(x, {"exp", kernels::exp, Keep::Output, gradient, &kernels::mul});
}

Tensor expm1(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg x) { return grad * exp(x); };
  return unary(x, {"expm1", kernels::expm1, Keep::Input, gradient});
}

Tensor log(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg x) { return grad / x; };
  return unary(x, {"log", kernels::log, Keep::Input, gradient, &kernels::div});
}

Tensor log1p(const Tensor& x) {
  const auto gradient = [](Arg grad, Arg x) { return grad / (1 + x); };
  return unary(x, {"log1p", kernels::log1p, Keep::Input, gradient});
}

Tensor log2(const Tensor& x) { return log_to_base("log2", x, 2); }
Tensor log10(const Tensor& x) { return log_to_base("log10", x, 10); }

Tensor isnan(const Tensor& x) { return classify("isnan", kernels::is_nan, x); }
Tensor isinf(const Tensor& x) { return classify("isinf", kernels::is_inf, x); }
Tensor isfinite(const Tensor& x) { return classify("isfinite", kernels::is_finite, x); }

}  // namespace spool
