#include <spool/kernels/unary.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/unary.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/formula.hpp>
#include <spool/kernels/simd/special.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

using std::uint64_t;  // Integer arithmetic is unsigned, where overflow is defined.

struct Neg : Elementwise<Neg, 1> {
  static auto real(auto x) { return hn::Neg(x); }
  static uint64_t integer(uint64_t x) { return -x; }
  static Complex64 complex(Complex64 x) { return -x; }
};

struct Abs : Elementwise<Abs, 1> {
  static auto real(auto x) { return hn::Abs(x); }
  static uint64_t integer(int64_t x) { return x < 0 ? Neg::integer(x) : x; }
  // Squares of floats neither overflow nor vanish in double.
  static double magnitude(double re, double im) {
    const double length = std::sqrt(re * re + im * im);
    return std::isinf(re) || std::isinf(im) ? math::kInfinity : length;
  }
  static float complex(Complex64 z) { return static_cast<float>(magnitude(z.real(), z.imag())); }
};

struct Sign : Elementwise<Sign, 1> {
  static auto real(auto x) {
    using V = decltype(x);
    return indicator<V>(x > like(x, 0)) - indicator<V>(x < like(x, 0));
  }
  static int64_t integer(int64_t x) { return std::clamp<int64_t>(x, -1, 1); }
};

struct AbsBackward : Elementwise<AbsBackward, 2> {
  static auto real(auto grad, auto x) { return grad * Sign::real(x); }
  static Complex64 complex(Complex64 grad, Complex64 z) {
    const double length = Abs::magnitude(z.real(), z.imag());
    const double scale = grad.real() / (length == 0 ? 1 : length);
    return {static_cast<float>(scale * z.real()), static_cast<float>(scale * z.imag())};
  }
};

struct Step : Elementwise<Step, 1, 1> {
  static auto real(auto x, auto alpha) {
    return hn::IfThenElse(x > like(x, 0), like(x, 1), hn::IfThenElse(hn::IsNaN(x), x, alpha));
  }
};

struct Floor : Elementwise<Floor, 1> {
  static auto real(auto x) { return math::floor(x); }
  static int64_t integer(int64_t x) { return x; }
};

struct Ceil : Elementwise<Ceil, 1> {
  static auto real(auto x) { return hn::Neg(math::floor(hn::Neg(x))); }
  static int64_t integer(int64_t x) { return x; }
};

struct Round : Elementwise<Round, 1> {
  static auto real(auto x) { return math::round(x); }
  static int64_t integer(int64_t x) { return x; }
};

struct Clamp : Elementwise<Clamp, 1, 2> {
  static auto real(auto x, auto low, auto high) {
    return math::at_most(math::at_least(x, low), high);
  }
};

struct ClampBackward : Elementwise<ClampBackward, 2, 2> {
  static auto real(auto grad, auto x, auto low, auto high) {
    const auto above = hn::Or(x > low, low == like(x, -math::kInfinity));
    const auto below = hn::Or(x < high, high == like(x, math::kInfinity));
    return hn::IfThenElseZero(hn::And(above, below), grad);
  }
};

struct Square : Elementwise<Square, 1> {
  static auto real(auto x) { return x * x; }
  static uint64_t integer(uint64_t x) { return x * x; }
};

struct SquareBackward : Elementwise<SquareBackward, 2> {
  static auto real(auto grad, auto x) { return grad * (x + x); }
};

struct Cube : Elementwise<Cube, 1> {
  static auto real(auto x) { return x * x * x; }
};

struct Sqrt : Elementwise<Sqrt, 1> {
  static auto real(auto x) { return hn::Sqrt(x); }
};

struct SqrtBackward : Elementwise<SqrtBackward, 2> {
  static auto real(auto grad, auto y) { return grad / (y + y); }
};

struct Rsqrt : Elementwise<Rsqrt, 1> {
  static auto real(auto x) { return like(x, 1) / hn::Sqrt(x); }
};

struct RsqrtBackward : Elementwise<RsqrtBackward, 2> {
  static auto real(auto grad, auto y) { return like(y, -0.5) * grad * (y * y * y); }
};

struct Reciprocal : Elementwise<Reciprocal, 1> {
  static auto real(auto x) { return like(x, 1) / x; }
};

struct Exp : Elementwise<Exp, 1> {
  static auto real(auto x) { return math::exp(x); }
};

struct Expm1 : Elementwise<Expm1, 1> {
  static auto real(auto x) { return math::expm1(x); }
};

struct Log : Elementwise<Log, 1> {
  static auto real(auto x) { return math::log(x); }
};

struct Log1p : Elementwise<Log1p, 1> {
  static auto real(auto x) { return math::log1p(x); }
};

struct IsNan : Elementwise<IsNan, 1> {
  static auto real(auto x) { return indicator<decltype(x)>(hn::IsNaN(x)); }
  static float complex(Complex64 x) { return std::isnan(x.real()) || std::isnan(x.imag()) ? 1 : 0; }
};

struct IsInf : Elementwise<IsInf, 1> {
  static auto real(auto x) { return indicator<decltype(x)>(hn::IsInf(x)); }
  static float complex(Complex64 x) { return std::isinf(x.real()) || std::isinf(x.imag()) ? 1 : 0; }
};

struct IsFinite : Elementwise<IsFinite, 1> {
  static auto real(auto x) { return indicator<decltype(x)>(hn::IsFinite(x)); }
  static float complex(Complex64 x) {
    return std::isfinite(x.real()) && std::isfinite(x.imag()) ? 1 : 0;
  }
};

struct Conj : Elementwise<Conj, 1> {
  static Complex64 complex(Complex64 z) { return std::conj(z); }
};

struct Imag : Elementwise<Imag, 1> {
  static float complex(Complex64 z) { return z.imag(); }
};

}  // namespace
}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

const Formula neg = SPOOL_FORMULA(Neg);
const Formula abs = SPOOL_FORMULA(Abs);
const Formula sign = SPOOL_FORMULA(Sign);
const Formula abs_backward = SPOOL_FORMULA(AbsBackward);
const Formula step = SPOOL_FORMULA(Step);
const Formula floor = SPOOL_FORMULA(Floor);
const Formula ceil = SPOOL_FORMULA(Ceil);
const Formula round = SPOOL_FORMULA(Round);
const Formula clamp = SPOOL_FORMULA(Clamp);
const Formula clamp_backward = SPOOL_FORMULA(ClampBackward);
const Formula square = SPOOL_FORMULA(Square);
const Formula square_backward = SPOOL_FORMULA(SquareBackward);
const Formula cube = SPOOL_FORMULA(Cube);
const Formula sqrt = SPOOL_FORMULA(Sqrt);
const Formula sqrt_backward = SPOOL_FORMULA(SqrtBackward);
const Formula rsqrt = SPOOL_FORMULA(Rsqrt);
const Formula rsqrt_backward = SPOOL_FORMULA(RsqrtBackward);
const Formula reciprocal = SPOOL_FORMULA(Reciprocal);
const Formula exp = SPOOL_FORMULA(Exp);
const Formula expm1 = SPOOL_FORMULA(Expm1);
const Formula log = SPOOL_FORMULA(Log);
const Formula log1p = SPOOL_FORMULA(Log1p);
const Formula is_nan = SPOOL_FORMULA(IsNan);
const Formula is_inf = SPOOL_FORMULA(IsInf);
const Formula is_finite = SPOOL_FORMULA(IsFinite);
const Formula conj = SPOOL_FORMULA(Conj);
const Formula imag = SPOOL_FORMULA(Imag);

}  // namespace spool::kernels
#endif
