#include <bit>
#include <spool/kernels/gamma.hpp>
#include <spool/kernels/special.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/special.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/formula.hpp>
#include <spool/kernels/simd/special.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

struct Sin : Elementwise<Sin, 1> {
  static auto real(auto x) {
    return math::or_else(
        math::is_moderate_angle(x), math::circle(x).sin, [](double v) { return std::sin(v); }, x);
  }
};

struct Cos : Elementwise<Cos, 1> {
  static auto real(auto x) {
    return math::or_else(
        math::is_moderate_angle(x), math::circle(x).cos, [](double v) { return std::cos(v); }, x);
  }
};

struct Tan : Elementwise<Tan, 1> {
  static auto real(auto x) {
    const auto point = math::circle(x);
    return math::or_else(
        math::is_moderate_angle(x), point.sin / point.cos, [](double v) { return std::tan(v); }, x);
  }
};

struct Asin : Elementwise<Asin, 1> {
  static auto real(auto x) { return hn::Asin(hn::DFromV<decltype(x)>(), x); }
};

struct Acos : Elementwise<Acos, 1> {
  static auto real(auto x) { return hn::Acos(hn::DFromV<decltype(x)>(), x); }
};

struct Atan : Elementwise<Atan, 1> {
  static auto real(auto x) { return hn::Atan(hn::DFromV<decltype(x)>(), x); }
};

struct Atan2 : Elementwise<Atan2, 2> {
  static auto real(auto y, auto x) {
    const auto slope = hn::Abs(y / x);
    const auto acute = Atan::real(slope);
    const auto angle = hn::IfThenElse(x < like(x, 0), like(x, std::numbers::pi) - acute, acute);
    return math::or_else(
        hn::Not(hn::Or(hn::IsNaN(slope), x == like(x, 0))), hn::CopySign(angle, y),
        [](double a, double b) { return std::atan2(a, b); }, y, x);
  }
};

struct Atan2Backward : Elementwise<Atan2Backward, 3, 1> {
  static auto real(auto grad, auto own, auto other, auto sign) {
    const auto squared = own * own + other * other;
    return hn::IfThenZeroElse(squared == like(own, 0), sign * grad * other / squared);
  }
};

// exp(x) / 2, which overflows later than exp(x) does.
template <class V>
HWY_INLINE V half_exp(V x) {
  const math::Power<V> power = math::split_exp(x);
  return math::ldexp(power.fraction + like(x, 1), power.exponent - like(x, 1));
}

struct Sinh : Elementwise<Sinh, 1> {
  static auto real(auto x) {
    const auto size = hn::Abs(x);
    const auto grown = math::exp_minus_one(size);
    const auto small = like(x, 0.5) * (grown + grown / (grown + like(x, 1)));
    return hn::CopySign(hn::IfThenElse(size < like(x, 20), small, half_exp(size)), x);
  }
};

struct Cosh : Elementwise<Cosh, 1> {
  static auto real(auto x) {
    const auto half = half_exp(hn::Abs(x));
    return half + like(x, 0.25) / half;
  }
};

// log(1 + excess) for an excess that tends to 2 x, and whose formula overflows long before that.
template <class V>
HWY_INLINE V log_of_nearly_twice(V x, V excess) {
  const auto huge = x > like(x, 0x1p28);
  return math::log1p(hn::IfThenElse(huge, x - like(x, 1), excess)) +
         hn::IfThenElseZero(huge, like(x, std::numbers::ln2));
}

struct Asinh : Elementwise<Asinh, 1> {
  static auto real(auto x) {
    const auto one = like(x, 1);
    const auto size = hn::Abs(x);
    const auto excess = size + x * x / (one + hn::Sqrt(hn::MulAdd(x, x, one)));
    return hn::CopySign(log_of_nearly_twice(size, excess), x);
  }
};

struct Acosh : Elementwise<Acosh, 1> {
  static auto real(auto x) {
    const auto above = x - like(x, 1);
    const auto y =
        log_of_nearly_twice(x, above + hn::Sqrt(hn::MulAdd(above, above, above + above)));
    return hn::IfThenElse(above < like(x, 0), hn::NaN(hn::DFromV<decltype(x)>()), y);
  }
};

struct Atanh : Elementwise<Atanh, 1> {
  static auto real(auto x) {
    const auto size = hn::Abs(x);
    return hn::CopySign(like(x, 0.5) * math::log1p((size + size) / (like(x, 1) - size)), x);
  }
};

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

struct Pow : Elementwise<Pow, 2> {
  // (mantissa * 2^scale)^exponent, to a float's precision, for a mantissa between 0.7 and 1.42.
  static Vec<double> wide(Vec<double> mantissa, Vec<double> scale, Vec<double> exponent) {
    constexpr std::array kAtanh{2., 2 / 3., 2 / 5., 2 / 7., 2 / 9., 2 / 11.};
    constexpr auto kExp = math::inverse_factorials<8>(0, 1);
    const auto ln2 = like(scale, std::numbers::ln2);
    const auto s = (mantissa - like(scale, 1)) / (mantissa + like(scale, 1));
    const auto logarithm = exponent * hn::MulAdd(scale, ln2, s * math::polynomial(s * s, kAtanh));
    const auto limited = hn::Min(hn::Max(logarithm, like(s, -200)), like(s, 200));
    const auto whole = math::rounded_product(limited, std::numbers::log2e);
    return math::ldexp(math::polynomial(hn::NegMulAdd(whole, ln2, limited), kExp), whole);
  }
  static Vec<float> real(Vec<float> base, Vec<float> exponent) {
    const Tag<float> tag;
    constexpr auto kLeastMantissa = std::bit_cast<int32_t>(std::numbers::sqrt2_v<float> / 2);
    const auto bits = hn::BitCast(Tag<int32_t>(), hn::Abs(base));
    const auto scale = hn::ShiftRight<23>(bits - splat(kLeastMantissa));
    const auto size = math::in_double<Pow>(hn::BitCast(tag, bits - hn::ShiftLeft<23>(scale)),
                                           hn::ConvertTo(tag, scale), exponent);
    const auto least = like(base, std::numeric_limits<float>::min());
    const auto finite = hn::IsFinite(hn::MulAdd(base, like(base, 0), exponent));
    if (hn::AllTrue(tag, hn::And(base >= least, finite))) return size;

    const auto half = exponent * like(base, 0.5);
    const auto power = hn::IfThenElse(math::round(half) == half, size, hn::CopySign(size, base));
    const auto fractional = hn::AndNot(math::round(exponent) == exponent, base < like(base, 0));
    const auto ordinary = hn::AndNot(fractional, hn::And(hn::Abs(base) >= least, finite));
    return math::or_else(
        ordinary, power, [](float a, float b) { return std::pow(a, b); }, base, exponent);
  }
  static Vec<double> real(Vec<double> base, Vec<double> exponent) {
    return math::each_lane([](double a, double b) { return std::pow(a, b); }, base, exponent);
  }
  static std::uint64_t integer(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    std::uint64_t power = 1;
    auto factor = static_cast<std::uint64_t>(base);
    for (auto bits = static_cast<std::uint64_t>(exponent); bits != 0; bits /= 2) {
      if (bits % 2 == 1) power *= factor;
      factor *= factor;
    }
    return power;
  }
};

using PowBySetting = Elementwise<Pow, 1, 1>;

}  // namespace
}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

const Formula sin = SPOOL_FORMULA(Sin);
const Formula cos = SPOOL_FORMULA(Cos);
const Formula tan = SPOOL_FORMULA(Tan);
const Formula asin = SPOOL_FORMULA(Asin);
const Formula acos = SPOOL_FORMULA(Acos);
const Formula atan = SPOOL_FORMULA(Atan);
const Formula atan2 = SPOOL_FORMULA(Atan2);
const Formula atan2_backward = SPOOL_FORMULA(Atan2Backward);
const Formula sinh = SPOOL_FORMULA(Sinh);
const Formula cosh = SPOOL_FORMULA(Cosh);
const Formula asinh = SPOOL_FORMULA(Asinh);
const Formula acosh = SPOOL_FORMULA(Acosh);
const Formula atanh = SPOOL_FORMULA(Atanh);
const Formula erf = SPOOL_FORMULA(Erf);
const Formula lgamma = SPOOL_FORMULA(Lgamma);
const Formula digamma = SPOOL_FORMULA(Digamma);
const Formula polygamma = SPOOL_FORMULA(Polygamma);
const Formula pow = SPOOL_FORMULA(Pow);
const Formula pow_by_setting = SPOOL_FORMULA(PowBySetting);

}  // namespace spool::kernels
#endif
