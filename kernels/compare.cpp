#include <spool/kernels/binary.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/compare.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/formula.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

struct Equal : Elementwise<Equal, 2> {
  static constexpr DType kNarrowest = DType::Bool;
  static auto real(auto a, auto b) { return indicator<decltype(a)>(a == b); }
  static bool integer(int64_t a, int64_t b) { return a == b; }
  static float complex(Complex64 a, Complex64 b) { return a == b ? 1 : 0; }
};

struct NotEqual : Elementwise<NotEqual, 2> {
  static constexpr DType kNarrowest = DType::Bool;
  static auto real(auto a, auto b) { return indicator<decltype(a)>(hn::Not(a == b)); }
  static bool integer(int64_t a, int64_t b) { return a != b; }
  static float complex(Complex64 a, Complex64 b) { return a != b ? 1 : 0; }
};

struct Less : Elementwise<Less, 2> {
  static auto real(auto a, auto b) { return indicator<decltype(a)>(a < b); }
  static bool integer(int64_t a, int64_t b) { return a < b; }
};

struct LessEqual : Elementwise<LessEqual, 2> {
  static auto real(auto a, auto b) { return indicator<decltype(a)>(a <= b); }
  static bool integer(int64_t a, int64_t b) { return a <= b; }
};

struct Greater : Elementwise<Greater, 2> {
  static auto real(auto a, auto b) { return Less::real(b, a); }
  static bool integer(int64_t a, int64_t b) { return a > b; }
};

struct GreaterEqual : Elementwise<GreaterEqual, 2> {
  static auto real(auto a, auto b) { return LessEqual::real(b, a); }
  static bool integer(int64_t a, int64_t b) { return a >= b; }
};

struct EqualOrNan : Elementwise<EqualOrNan, 2> {
  static auto real(auto a, auto b) { return indicator<decltype(a)>(hn::Or(a == b, hn::IsNaN(a))); }
};

struct Where : Elementwise<Where, 3> {
  static auto real(auto condition, auto a, auto b) {
    return hn::IfThenElse(condition == constant<decltype(a)>(0), b, a);
  }
  static int64_t integer(int64_t condition, int64_t a, int64_t b) { return condition != 0 ? a : b; }
  static Complex64 complex(Complex64 condition, Complex64 a, Complex64 b) {
    return condition != Complex64() ? a : b;
  }
};

}  // namespace
}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

const Formula equal = SPOOL_FORMULA(Equal);
const Formula not_equal = SPOOL_FORMULA(NotEqual);
const Formula less = SPOOL_FORMULA(Less);
const Formula less_equal = SPOOL_FORMULA(LessEqual);
const Formula greater = SPOOL_FORMULA(Greater);
const Formula greater_equal = SPOOL_FORMULA(GreaterEqual);
const Formula equal_or_nan = SPOOL_FORMULA(EqualOrNan);
const Formula where = SPOOL_FORMULA(Where);

}  // namespace spool::kernels
#endif
