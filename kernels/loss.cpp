#include <spool/kernels/loss.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/loss.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/formula.hpp>
#include <spool/kernels/simd/math.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

struct SquaredError : Elementwise<SquaredError, 2> {
  static auto real(auto x, auto target) { return (x - target) * (x - target); }
};

struct SquaredErrorBackward : Elementwise<SquaredErrorBackward, 3> {
  static auto real(auto grad, auto x, auto target) { return (grad + grad) * (x - target); }
};

template <class V>
HWY_INLINE V huber_slope(V difference, V delta) {
  return min_or_nan(max_or_nan(difference, hn::Neg(delta)), delta);
}

struct Huber : Elementwise<Huber, 3> {
  template <class V>
  static V real(V x, V target, V delta) {
    const V slope = huber_slope(x - target, delta);
    return slope * (x - target - constant<V>(0.5) * slope);
  }
};

struct HuberBackward : Elementwise<HuberBackward, 4> {
  static auto real(auto grad, auto x, auto target, auto delta) {
    return grad * huber_slope(x - target, delta);
  }
};

struct BinaryCrossEntropy : Elementwise<BinaryCrossEntropy, 2> {
  template <class V>
  static V real(V x, V target) {
    const V least = constant<V>(-100);
    return (target - constant<V>(1)) * hn::Max(math::log1p(hn::Neg(x)), least) -
           target * hn::Max(math::log(x), least);
  }
};

struct BinaryCrossEntropyBackward : Elementwise<BinaryCrossEntropyBackward, 3> {
  template <class V>
  static V real(V grad, V x, V target) {
    return grad * (x - target) / hn::Max((constant<V>(1) - x) * x, constant<V>(kLeastVariance));
  }
};

// The two terms never cancel, so a confident right answer keeps the digits of its tiny loss.
struct LogisticLoss : Elementwise<LogisticLoss, 3> {
  template <class V>
  static V real(V x, V target, V pos_weight) {
    const V tail = math::log1p(math::exp(hn::Neg(hn::Abs(x))));
    return (constant<V>(1) - target) * (rectified(x) + tail) +
           pos_weight * target * (rectified(hn::Neg(x)) + tail);
  }
};

struct LogisticLossBackward : Elementwise<LogisticLossBackward, 4> {
  template <class V>
  static V real(V grad, V x, V target, V pos_weight) {
    // sigmoid(x) and sigmoid(-x), from one exponential and one division.
    const V one = constant<V>(1);
    const V small = math::exp(hn::Neg(hn::Abs(x)));
    const auto is_negative = x < constant<V>(0);
    const V yes = hn::IfThenElse(is_negative, small, one);
    const V no = hn::IfThenElse(is_negative, one, small);
    return grad * ((one - target) * yes - pos_weight * target * no) / (one + small);
  }
};

}  // namespace
}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

const LossFormulas squared_error{SPOOL_FORMULA(SquaredError), SPOOL_FORMULA(SquaredErrorBackward)};
const LossFormulas huber{SPOOL_FORMULA(Huber), SPOOL_FORMULA(HuberBackward)};
const LossFormulas binary_cross_entropy{SPOOL_FORMULA(BinaryCrossEntropy),
                                        SPOOL_FORMULA(BinaryCrossEntropyBackward)};
const LossFormulas logistic_loss{SPOOL_FORMULA(LogisticLoss), SPOOL_FORMULA(LogisticLossBackward)};

}  // namespace spool::kernels
#endif
