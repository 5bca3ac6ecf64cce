#include <spool/kernels/gamma.hpp>
#include <spool/kernels/special.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/special.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/formula.hpp>
#include <spool/kernels/simd/special.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

struct Erf : Elementwise<Erf, 1> {
  static auto real(auto x) { return math::erf(x); }
};

// Both gamma functions move their argument up by this much, to where a short series holds.
constexpr int kGammaShift = 6;

// An argument as `above`, which is x if that is positive and else 1 - x, with the product of
// `above` and its next kGammaShift - 1 successors, and that product's derivative.
struct Shifted {
  explicit HWY_INLINE Shifted(Vec<double> x)
      : above(hn::IfThenElse(x < like(x, 0), like(x, 1) - x, x)),
        product(above),
        slope(like(x, 1)) {
    SPOOL_UNROLL
    for (int i = 1; i < kGammaShift; ++i) {
      slope = hn::MulAdd(slope, above + like(x, i), product);
      product = product * (above + like(x, i));
    }
  }

  Vec<double> above, product, slope;
};

HWY_INLINE math::Circle<Vec<double>> half_turns(Vec<double> x) {
  return math::circle(like(x, std::numbers::pi) * (x - math::round(x)));
}

// The series are good to 1e-11, which is too little next to a zero, and they miss the poles.
template <class Exact>
HWY_INLINE Vec<float> unless_special(Vec<float> y, Exact exact, Vec<float> x) {
  const auto is_plain = hn::And(hn::Abs(y) > like(x, 1e-3), hn::IsFinite(y));
  const auto is_pole = hn::And(x <= like(x, 0), x == math::round(x));
  return math::or_else(hn::AndNot(is_pole, is_plain), y, exact, x);
}

struct Lgamma : Elementwise<Lgamma, 1> {
  static Vec<double> wide(Vec<double> x) {
    constexpr std::array kStirling{1 / 12., -1 / 360., 1 / 1260., -1 / 1680., 1 / 1188.};
    const Shifted shifted(x);
    const auto z = shifted.above + like(x, kGammaShift);
    const auto inverse = like(x, 1) / z;
    const auto stirling = (z - like(x, 0.5)) * hn::Log(Tag<double>(), z) - z +
                          inverse * math::polynomial(inverse * inverse, kStirling);
    const auto scaled = shifted.product * like(x, std::numbers::inv_sqrtpi / std::numbers::sqrt2);
    const auto y = stirling - math::log(scaled);
    if (hn::AllFalse(Tag<double>(), x < like(x, 0))) return y;
    const auto sine = hn::Abs(half_turns(x).sin) * like(x, std::numbers::inv_pi);
    return hn::IfThenElse(x < like(x, 0), hn::Neg(hn::Log(Tag<double>(), sine)) - y, y);
  }
  static Vec<float> real(Vec<float> x) {
    return unless_special(math::in_double<Lgamma>(x), log_gamma, x);
  }
  static Vec<double> real(Vec<double> x) { return math::each_lane(log_gamma, x); }
};

struct Digamma : Elementwise<Digamma, 1> {
  static Vec<double> wide(Vec<double> x) {
    constexpr std::array kSeries{1 / 12., -1 / 120., 1 / 252., -1 / 240., 1 / 132.};
    const Shifted shifted(x);
    const auto z = shifted.above + like(x, kGammaShift);
    const auto inverse = like(x, 1) / z;
    const auto tail = like(x, 0.5) + inverse * math::polynomial(inverse * inverse, kSeries);
    const auto y = math::log(z) - inverse * tail - shifted.slope / shifted.product;
    if (hn::AllFalse(Tag<double>(), x < like(x, 0))) return y;
    const auto point = half_turns(x);
    return y -
           hn::IfThenElseZero(x < like(x, 0), like(x, std::numbers::pi) * point.cos / point.sin);
  }
  static double exact(double x) { return log_gamma_derivative(x, 0); }
  static Vec<float> real(Vec<float> x) {
    return unless_special(math::in_double<Digamma>(x), exact, x);
  }
  static Vec<double> real(Vec<double> x) { return math::each_lane(exact, x); }
};

struct Polygamma : Elementwise<Polygamma, 1, 1> {
  static auto real(auto x, auto order) { return math::each_lane(log_gamma_derivative, x, order); }
};

}  // namespace
}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

const Formula erf = SPOOL_FORMULA(Erf);
const Formula lgamma = SPOOL_FORMULA(Lgamma);
const Formula digamma = SPOOL_FORMULA(Digamma);
const Formula polygamma = SPOOL_FORMULA(Polygamma);

}  // namespace spool::kernels
#endif
