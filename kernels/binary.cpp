#include <spool/kernels/binary.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/binary.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/formula.hpp>
#include <spool/kernels/simd/special.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

// Integer arithmetic is unsigned, where overflow is defined.
using std::uint64_t;

struct Add : Elementwise<Add, 2> {
  static constexpr DType kNarrowest = DType::UInt8;
  static auto real(auto a, auto b) { return a + b; }
  static uint64_t integer(uint64_t a, uint64_t b) { return a + b; }
  static Complex64 complex(Complex64 a, Complex64 b) { return a + b; }
};

struct Sub : Elementwise<Sub, 2> {
  static constexpr DType kNarrowest = DType::UInt8;
  static auto real(auto a, auto b) { return a - b; }
  static uint64_t integer(uint64_t a, uint64_t b) { return a - b; }
  static Complex64 complex(Complex64 a, Complex64 b) { return a - b; }
};

struct Mul : Elementwise<Mul, 2> {
  static constexpr DType kNarrowest = DType::Bool;
  static auto real(auto a, auto b) { return a * b; }
  static uint64_t integer(uint64_t a, uint64_t b) { return a * b; }
  // Spelled out, because std::complex's rescue of infinities keeps the loop from vectorising.
  static Complex64 complex(Complex64 a, Complex64 b) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  }
};

struct Div : Elementwise<Div, 2> {
  static auto real(auto a, auto b) { return a / b; }
  static Complex64 complex(Complex64 a, Complex64 b) { return a / b; }
};

// What is left of `a` after a division that rounds towards zero.
struct Fmod : Elementwise<Fmod, 2> {
  // Exact for floats, while the quotient has no more bits than they do.
  static Vec<double> wide(Vec<double> a, Vec<double> b) {
    return hn::NegMulAdd(math::floor(a / b), b, a);
  }
  static Vec<float> real(Vec<float> a, Vec<float> b) {
    const auto rest = hn::CopySign(math::in_double<Fmod>(hn::Abs(a), hn::Abs(b)), a);
    const auto exact = hn::And(hn::Abs(a) < hn::Abs(b) * like(a, 0x1p24), hn::IsFinite(b));
    return math::or_else(exact, rest, [](float x, float y) { return std::fmod(x, y); }, a, b);
  }
  static Vec<double> real(Vec<double> a, Vec<double> b) {
    return math::each_lane([](double x, double y) { return std::fmod(x, y); }, a, b);
  }
  static int64_t integer(int64_t a, int64_t b) { return b == -1 ? 0 : a % b; }
};

// Whether rounding the quotient down differs from rounding it towards zero.
template <class V>
HWY_INLINE auto rounds_down(V rest, V b) {
  const V zero = like(b, 0);
  return hn::Or(hn::And(rest < zero, zero < b), hn::And(zero < rest, b < zero));
}

bool rounds_down(int64_t rest, int64_t b) { return rest != 0 && (rest < 0) != (b < 0); }

struct Remainder : Elementwise<Remainder, 2> {
  static auto real(auto a, auto b) {
    const auto rest = Fmod::real(a, b);
    return hn::IfThenElse(rounds_down(rest, b), rest + b, rest);
  }
  static int64_t integer(int64_t a, int64_t b) {
    const int64_t rest = Fmod::integer(a, b);
    return rounds_down(rest, b) ? rest + b : rest;
  }
};

struct ModuloBackward : Elementwise<ModuloBackward, 4> {
  static auto real(auto grad, auto a, auto b, auto rest) {
    return hn::Neg(grad) * math::round((a - hn::IfThenZeroElse(b == like(b, 0), rest)) / b);
  }
};

// Python's rule, which is right even where a / b rounds up to a whole number.
struct FloorDivide : Elementwise<FloorDivide, 2> {
  static auto real(auto a, auto b) {
    const auto zero = like(a, 0);
    const auto rest = Fmod::real(a, b);
    const auto nearly = (a - rest) / b - indicator<decltype(a)>(rounds_down(rest, b));
    const auto below = math::floor(nearly);
    const auto whole = below + indicator<decltype(a)>(nearly - below > like(a, 0.5));
    return hn::IfThenElse(b == zero, a / b, hn::CopySign(whole, hn::Xor(a, b)));
  }
  static uint64_t integer(int64_t a, int64_t b) {
    if (b == -1) return Sub::integer(0, a);
    return a / b - (rounds_down(a % b, b) ? 1 : 0);
  }
};

struct SquaredDifference : Elementwise<SquaredDifference, 2> {
  static auto real(auto a, auto b) { return (a - b) * (a - b); }
  static uint64_t integer(uint64_t a, uint64_t b) { return (a - b) * (a - b); }
};

struct Minimum : Elementwise<Minimum, 2> {
  static constexpr DType kNarrowest = DType::Bool;
  static auto real(auto a, auto b) { return min_or_nan(a, b); }
  static int64_t integer(int64_t a, int64_t b) { return std::min(a, b); }
};

struct Maximum : Elementwise<Maximum, 2> {
  static constexpr DType kNarrowest = DType::Bool;
  static auto real(auto a, auto b) { return max_or_nan(a, b); }
  static int64_t integer(int64_t a, int64_t b) { return std::max(a, b); }
};

struct MaximumBackward : Elementwise<MaximumBackward, 3> {
  static auto real(auto grad, auto a, auto b) {
    return hn::IfThenZeroElse(a < b, hn::IfThenElse(a == b, grad * like(a, 0.5), grad));
  }
};

struct AddTimesI : Elementwise<AddTimesI, 2> {
  static Complex64 complex(Complex64 a, Complex64 b) {
    return {a.real() - b.imag(), a.imag() + b.real()};
  }
};

struct MakeComplex : Elementwise<MakeComplex, 2> {
  static Complex64 complex(Complex64 re, Complex64 im) { return {re.real(), im.real()}; }
};

}  // namespace
}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

const Formula add = SPOOL_FORMULA(Add);
const Formula sub = SPOOL_FORMULA(Sub);
const Formula mul = SPOOL_FORMULA(Mul);
const Formula div = SPOOL_FORMULA(Div);
const Formula fmod = SPOOL_FORMULA(Fmod);
const Formula remainder = SPOOL_FORMULA(Remainder);
const Formula modulo_backward = SPOOL_FORMULA(ModuloBackward);
const Formula floor_divide = SPOOL_FORMULA(FloorDivide);
const Formula squared_difference = SPOOL_FORMULA(SquaredDifference);
const Formula minimum = SPOOL_FORMULA(Minimum);
const Formula maximum = SPOOL_FORMULA(Maximum);
const Formula maximum_backward = SPOOL_FORMULA(MaximumBackward);
const Formula add_times_i = SPOOL_FORMULA(AddTimesI);
const Formula make_complex = SPOOL_FORMULA(MakeComplex);

}  // namespace spool::kernels
#endif
