#include <spool/kernels/unary.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/unary.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/formula.hpp>
#include <spool/kernels/simd/math.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {

struct Neg : Elementwise<Neg, 1> {
  static auto real(auto x) { return hn::Neg(x); }
  static std::uint64_t integer(std::uint64_t x) { return -x; }
  static Complex64 complex(Complex64 x) { return -x; }
};

struct Exp : Elementwise<Exp, 1> {
  static auto real(auto x) { return math::exp(x); }
};

struct Log : Elementwise<Log, 1> {
  static auto real(auto x) { return math::log(x); }
};

struct Sqrt : Elementwise<Sqrt, 1> {
  static auto real(auto x) { return hn::Sqrt(x); }
};

struct Tanh : Elementwise<Tanh, 1> {
  static auto real(auto x) { return math::tanh(x); }
};

struct TanhBackward : Elementwise<TanhBackward, 2> {
  static auto real(auto grad, auto y) {
    return grad * hn::NegMulAdd(y, y, constant<decltype(y)>(1));
  }
};

struct Relu : Elementwise<Relu, 1> {
  static auto real(auto x) { return rectified(x); }
  static int64_t integer(int64_t x) { return std::max<int64_t>(x, 0); }
};

struct ReluBackward : Elementwise<ReluBackward, 2> {
  static auto real(auto grad, auto y) {
    return hn::IfThenZeroElse(y <= constant<decltype(y)>(0), grad);
  }
};

struct Sigmoid : Elementwise<Sigmoid, 1> {
  static auto real(auto x) { return math::sigmoid(x); }
};

struct SigmoidBackward : Elementwise<SigmoidBackward, 2> {
  static auto real(auto grad, auto y) { return grad * y * (constant<decltype(y)>(1) - y); }
};

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

const Formula neg = SPOOL_FORMULA(Neg);
const Formula exp = SPOOL_FORMULA(Exp);
const Formula log = SPOOL_FORMULA(Log);
const Formula sqrt = SPOOL_FORMULA(Sqrt);
const Formula tanh = SPOOL_FORMULA(Tanh);
const Formula tanh_backward = SPOOL_FORMULA(TanhBackward);
const Formula relu = SPOOL_FORMULA(Relu);
const Formula relu_backward = SPOOL_FORMULA(ReluBackward);
const Formula sigmoid = SPOOL_FORMULA(Sigmoid);
const Formula sigmoid_backward = SPOOL_FORMULA(SigmoidBackward);

}  // namespace spool::kernels
#endif
