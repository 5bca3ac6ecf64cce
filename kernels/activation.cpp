#include <spool/kernels/activation.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/activation.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/formula.hpp>
#include <spool/kernels/simd/special.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

struct Relu : Elementwise<Relu, 1> {
  static auto real(auto x) { return rectified(x); }
  static int64_t integer(int64_t x) { return std::max<int64_t>(x, 0); }
};

struct ReluBackward : Elementwise<ReluBackward, 2> {
  static auto real(auto grad, auto y) { return hn::IfThenZeroElse(y <= like(y, 0), grad); }
};

struct LeakyRelu : Elementwise<LeakyRelu, 1, 1> {
  static auto real(auto x, auto slope) { return hn::IfThenElse(x > like(x, 0), x, x * slope); }
};

struct LeakyReluBackward : Elementwise<LeakyReluBackward, 2, 1> {
  static auto real(auto grad, auto x, auto slope) {
    return hn::IfThenElse(x > like(x, 0), grad, grad * slope);
  }
};

using Prelu = Elementwise<LeakyRelu, 2>;
using PreluBackward = Elementwise<LeakyReluBackward, 3>;

struct PreluSlopeBackward : Elementwise<PreluSlopeBackward, 2> {
  static auto real(auto grad, auto x) { return hn::IfThenZeroElse(x > like(x, 0), grad * x); }
};

struct Elu : Elementwise<Elu, 1, 2> {
  static auto real(auto x, auto alpha, auto scale) {
    return scale * hn::IfThenElse(x > like(x, 0), x, alpha * math::expm1(x));
  }
};

struct EluBackward : Elementwise<EluBackward, 2, 2> {
  static auto real(auto grad, auto x, auto alpha, auto scale) {
    return scale * hn::IfThenElse(x <= like(x, 0), grad * alpha * math::exp(x), grad);
  }
};

struct Tanh : Elementwise<Tanh, 1> {
  static auto real(auto x) { return math::tanh(x); }
};

struct TanhBackward : Elementwise<TanhBackward, 2> {
  static auto real(auto grad, auto y) { return grad * hn::NegMulAdd(y, y, like(y, 1)); }
};

struct Sigmoid : Elementwise<Sigmoid, 1> {
  static auto real(auto x) { return math::sigmoid(x); }
};

struct SigmoidBackward : Elementwise<SigmoidBackward, 2> {
  static auto real(auto grad, auto y) { return grad * y * (like(y, 1) - y); }
};

struct Silu : Elementwise<Silu, 1> {
  static auto real(auto x) { return x * math::sigmoid(x); }
};

struct SiluBackward : Elementwise<SiluBackward, 2> {
  static auto real(auto grad, auto x) {
    const auto gate = math::sigmoid(x);
    return grad * gate * hn::MulAdd(x, like(x, 1) - gate, like(x, 1));
  }
};

template <class V>
HWY_INLINE V mass_below(V x, const math::Normal<V>& normal) {
  return hn::IfThenElse(x < like(x, 0), normal.tail, like(x, 1) - normal.tail);
}

struct Gelu : Elementwise<Gelu, 1> {
  static constexpr int64_t kCost = 4;
  static Vec<double> real(Vec<double> x) { return x * mass_below(x, math::normal(x)); }
  // Half the work of math::normal, with an error that is small beside |x| rather than the result.
  static Vec<float> real(Vec<float> x) {
    // Minimax fits: of the base-2 logarithm of the mass beyond |x|, and of 2^r on [-0.5, 0.5].
    constexpr std::array kLogTail{-0.999999464,    -1.15112948,    -0.459027141,
                                  -0.0529998653,   0.00773317087,  -0.000607057475,
                                  -8.44633905e-06, 5.33566117e-06, -2.55067789e-07};
    // NOLINTNEXTLINE(modernize-use-std-numbers)
    constexpr std::array kPower{1.00000012,   0.693146944,   0.240221202,
                                0.0555071309, 0.00967554096, 0.00132764713};
    const auto size = hn::Min(hn::Abs(x), like(x, 15));
    const auto exponent = math::polynomial(size, kLogTail);
    const auto whole = math::rounded_product(exponent, 1);
    const auto tail = math::ldexp(math::polynomial(exponent - whole, kPower), whole);
    return hn::NegMulAdd(size, tail, rectified(x));
  }
};

struct GeluBackward : Elementwise<GeluBackward, 2> {
  static constexpr int64_t kCost = 4;
  static auto real(auto grad, auto x) {
    const auto normal = math::normal(x);
    return grad * hn::MulAdd(x, normal.density, mass_below(x, normal));
  }
};

// The sigmoid's argument in the tanh approximation, divided by x. With `power` 3, its derivative.
template <class V>
HWY_INLINE V gelu_slope(V x, double power) {
  return hn::MulAdd(x * x, like(x, power * kGeluScale * kGeluCubic), like(x, kGeluScale));
}

struct GeluTanh : Elementwise<GeluTanh, 1> {
  static constexpr int64_t kCost = 4;
  static auto real(auto x) { return x / (like(x, 1) + math::exp(hn::Neg(x) * gelu_slope(x, 1))); }
};

struct GeluTanhBackward : Elementwise<GeluTanhBackward, 2> {
  static constexpr int64_t kCost = 4;
  static auto real(auto grad, auto x) {
    const auto gate = math::sigmoid(x * gelu_slope(x, 1));
    return grad * hn::MulAdd(gate * (like(x, 1) - gate) * x, gelu_slope(x, 3), gate);
  }
};

// With e = exp(x) and n = e (e + 2), tanh(softplus(x)) is n / (n + 2).
struct Mish : Elementwise<Mish, 1> {
  static constexpr int64_t kCost = 4;
  static auto real(auto x) {
    const auto e = math::exp(math::at_most(x, like(x, 21)));
    const auto n = e * (e + like(x, 2));
    return x * (n / (n + like(x, 2)));
  }
};

struct MishBackward : Elementwise<MishBackward, 2> {
  static constexpr int64_t kCost = 4;
  static auto real(auto grad, auto x) {
    const auto capped = math::at_most(x, like(x, 21));
    const auto e = math::exp(capped);
    const auto n = e * (e + like(x, 2));
    const auto inverse = like(x, 1) / (n + like(x, 2));
    const auto slope = like(x, 4) * hn::MulAdd(e, e, e) * inverse;
    return grad * hn::MulAdd(capped, slope, n) * inverse;
  }
};

struct Hardsigmoid : Elementwise<Hardsigmoid, 1> {
  static auto real(auto x) {
    return math::at_most(rectified(x + like(x, 3)), like(x, 6)) * like(x, 1.0 / 6);
  }
};

struct HardsigmoidBackward : Elementwise<HardsigmoidBackward, 2> {
  static auto real(auto grad, auto x) {
    return hn::IfThenElseZero(hn::Abs(x) < like(x, 3), grad * like(x, 1.0 / 6));
  }
};

struct Hardswish : Elementwise<Hardswish, 1> {
  static auto real(auto x) { return x * Hardsigmoid::real(x); }
};

struct HardswishBackward : Elementwise<HardswishBackward, 2> {
  static auto real(auto grad, auto x) {
    const auto curved = grad * hn::MulAdd(x, like(x, 1.0 / 3), like(x, 0.5));
    return hn::IfThenZeroElse(x <= like(x, -3), hn::IfThenElse(x < like(x, 3), curved, grad));
  }
};

struct Softplus : Elementwise<Softplus, 1, 2> {
  static constexpr int64_t kCost = 4;
  static auto real(auto x, auto beta, auto threshold) {
    const auto scaled = x * beta;
    const auto smooth = rectified(scaled) + math::log1p(math::exp(hn::Neg(hn::Abs(scaled))));
    return hn::IfThenElse(scaled > threshold, x, smooth / beta);
  }
};

struct SoftplusBackward : Elementwise<SoftplusBackward, 2, 2> {
  static auto real(auto grad, auto x, auto beta, auto threshold) {
    return hn::IfThenElse(x * beta > threshold, grad, grad * math::sigmoid(x * beta));
  }
};

}  // namespace
}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

const Formula relu = SPOOL_FORMULA(Relu);
const Formula relu_backward = SPOOL_FORMULA(ReluBackward);
const Formula leaky_relu = SPOOL_FORMULA(LeakyRelu);
const Formula leaky_relu_backward = SPOOL_FORMULA(LeakyReluBackward);
const Formula prelu = SPOOL_FORMULA(Prelu);
const Formula prelu_backward = SPOOL_FORMULA(PreluBackward);
const Formula prelu_slope_backward = SPOOL_FORMULA(PreluSlopeBackward);
const Formula elu = SPOOL_FORMULA(Elu);
const Formula elu_backward = SPOOL_FORMULA(EluBackward);
const Formula tanh = SPOOL_FORMULA(Tanh);
const Formula tanh_backward = SPOOL_FORMULA(TanhBackward);
const Formula sigmoid = SPOOL_FORMULA(Sigmoid);
const Formula sigmoid_backward = SPOOL_FORMULA(SigmoidBackward);
const Formula silu = SPOOL_FORMULA(Silu);
const Formula silu_backward = SPOOL_FORMULA(SiluBackward);
const Formula gelu = SPOOL_FORMULA(Gelu);
const Formula gelu_backward = SPOOL_FORMULA(GeluBackward);
const Formula gelu_tanh = SPOOL_FORMULA(GeluTanh);
const Formula gelu_tanh_backward = SPOOL_FORMULA(GeluTanhBackward);
const Formula mish = SPOOL_FORMULA(Mish);
const Formula mish_backward = SPOOL_FORMULA(MishBackward);
const Formula hardsigmoid = SPOOL_FORMULA(Hardsigmoid);
const Formula hardsigmoid_backward = SPOOL_FORMULA(HardsigmoidBackward);
const Formula hardswish = SPOOL_FORMULA(Hardswish);
const Formula hardswish_backward = SPOOL_FORMULA(HardswishBackward);
const Formula softplus = SPOOL_FORMULA(Softplus);
const Formula softplus_backward = SPOOL_FORMULA(SoftplusBackward);

}  // namespace spool::kernels
#endif
