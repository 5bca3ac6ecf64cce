#include <spool/kernels/trigonometry.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/trigonometry.cpp"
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

}  // namespace spool::kernels
#endif
