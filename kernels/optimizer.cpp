#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <numeric>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/float_mode.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/optimizer.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/optimizer.cpp"
#include <spool/kernels/simd/each_target.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {

// The loop around a formula F. Its `step(terms, g, state)` advances `kStates` vectors of state by
// the gradient `g`, and returns what to take off the parameter.
template <class F, template <class> class Terms, int kStates>
class Update {
 public:
  static UpdateRule rule(const Terms<double>& terms) {
    UpdateRule rule{.float32 = loop<float>, .float64 = loop<double>};
    static_assert(sizeof(terms) <= sizeof(rule.terms));
    std::memcpy(rule.terms.data(), &terms, sizeof(terms));
    return rule;
  }

 private:
  template <class T>
  static void loop(const UpdateTask& task, int64_t begin, int64_t end) {
    std::array<T, sizeof(Terms<T>) / sizeof(T)> rounded;
    std::copy_n(task.rule.terms.begin(), rounded.size(), rounded.begin());
    const auto terms = std::bit_cast<Terms<T>>(rounded);
    const auto sign = static_cast<T>(task.rule.sign);
    const auto l2 = static_cast<T>(task.rule.l2);
    const auto shrink = static_cast<T>(task.rule.shrink);

    T* const parameter = static_cast<T*>(task.parameter);
    const T* const grad = static_cast<const T*>(task.grad);
    std::array<T*, kStates> kept;
    for (int k = 0; k < kStates; ++k) kept[k] = static_cast<T*>(task.state[k]);

    for_lanes<T>(end - begin, [=](int64_t offset, auto lanes) {
      const int64_t i = begin + offset;
      Vec<T> state[kStates];
      SPOOL_UNROLL
      for (int k = 0; k < kStates; ++k) {
        state[k] = kept[k] != nullptr ? load(kept[k] + i, lanes) : splat(T{0});
      }
      const Vec<T> p = load(parameter + i, lanes);
      Vec<T> g = load(grad + i, lanes) * splat(sign);
      if (l2 != 0) g = hn::MulAdd(p, splat(l2), g);
      store(p * splat(shrink) - F::step(terms, g, state), parameter + i, lanes);
      SPOOL_UNROLL
      for (int k = 0; k < kStates; ++k) {
        if (kept[k] != nullptr) store(state[k], kept[k] + i, lanes);
      }
    });
  }
};

// Moves the running `average` by the share `intake` of the way to `x`.
template <class V>
HWY_INLINE V blend(V average, V x, Lane<V> intake) {
  return hn::MulAdd(x - average, splat(intake), average);
}

// The same for the square of `x`. If that overflows, the average stays infinite and not NaN.
template <class V>
HWY_INLINE V blend_square(V average, V x, Lane<V> intake) {
  return hn::MulAdd(x * splat(intake), x, average * splat(1 - intake));
}

struct Sgd : Update<Sgd, SgdTerms, 1> {
  template <class V>
  static HWY_INLINE V step(const auto& t, V g, V* state) {
    V& velocity = state[0];
    velocity = hn::MulAdd(velocity, splat(t.momentum), g * splat(t.intake));
    return splat(t.lr) * hn::MulAdd(velocity, splat(t.velocity_share), g * splat(t.grad_share));
  }
};

template <bool kBounded>
struct Adam : Update<Adam<kBounded>, AdamTerms, 3> {
  template <class V>
  static HWY_INLINE V step(const auto& t, V g, V* state) {
    const V mean = state[0] = blend(state[0], g, t.mean_intake);
    V square = state[1] = blend_square(state[1], g, t.square_intake);
    if (t.amsgrad != 0) square = state[2] = max_or_nan(state[2], square);
    V rate = splat(t.lr) / hn::MulAdd(hn::Sqrt(square), splat(t.root_scale), splat(t.eps));
    if constexpr (kBounded) rate = min_or_nan(max_or_nan(rate, splat(t.lowest)), splat(t.highest));
    return rate * mean;
  }
};
using PlainAdam = Adam<false>;
using BoundedAdam = Adam<true>;

struct Adagrad : Update<Adagrad, AdagradTerms, 1> {
  template <class V>
  static HWY_INLINE V step(const auto& t, V g, V* state) {
    const V sum = state[0] = hn::MulAdd(g, g, state[0] + splat(t.seed));
    return splat(t.lr) * g / (hn::Sqrt(sum) + splat(t.eps));
  }
};

struct Adadelta : Update<Adadelta, AdadeltaTerms, 2> {
  template <class V>
  static HWY_INLINE V step(const auto& t, V g, V* state) {
    const V square = state[0] = blend_square(state[0], g, t.intake);
    const V delta = g * hn::Sqrt((state[1] + splat(t.eps)) / (square + splat(t.eps)));
    state[1] = blend_square(state[1], delta, t.intake);
    return splat(t.lr) * delta;
  }
};

struct Rmsprop : Update<Rmsprop, RmspropTerms, 3> {
  template <class V>
  static HWY_INLINE V step(const auto& t, V g, V* state) {
    const V square = state[0] = blend_square(state[0], g, t.square_intake);
    const V mean = state[2] = blend(state[2], g, t.mean_intake);
    // Rounding can take the variance of a steady gradient below zero.
    const V deviation = hn::Sqrt(rectified(hn::NegMulAdd(mean, mean, square)));
    state[1] = hn::MulAdd(state[1], splat(t.momentum), g / (deviation + splat(t.eps)));
    return splat(t.lr) * state[1];
  }
};

struct Lion : Update<Lion, LionTerms, 1> {
  template <class V>
  static HWY_INLINE V step(const auto& t, V g, V* state) {
    const V direction = blend(state[0], g, t.step_intake);
    state[0] = blend(state[0], g, t.mean_intake);
    const auto has_sign = hn::Abs(direction) > constant<V>(0);  // Zero and NaN pass through.
    return hn::IfThenElse(has_sign, hn::CopySign(splat(t.lr), direction), direction);
  }
};

template <class T>
double squares(const std::byte* elements, int64_t begin, int64_t end) {
  constexpr int64_t kBlock = 2048;  // Longer sums in float would lose digits.
  double total = 0;
  for (; begin < end; begin += kBlock) {
    const T* const x = reinterpret_cast<const T*>(elements) + begin;
    Vec<T> sum = splat(T{0});
    for_lanes<T>(std::min(kBlock, end - begin), [&sum, x](int64_t i, auto lanes) {
      const Vec<T> value = load(x + i, lanes);
      sum = hn::MulAdd(value, value, sum);
    });
    total += sum_of_lanes(sum);
  }
  return total;
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

namespace {

constexpr int64_t kMostPieces = 64;

// Calls `body(piece, item, begin, end)` in one parallel region. Piece i is the i-th share of every
// item. A thread thus updates the rows whose gradient it computed and which it will read in the
// next forward, and finds them in its own cache.
template <class Item>
void for_shares(std::span<const Item> items, const auto& count_of, const auto& body) {
  constexpr int64_t kRun = 512;  // Elements that are not worth dividing.
  int64_t total = 0;
  for (const Item& item : items) total += std::invoke(count_of, item);
  const int64_t pieces = std::clamp<int64_t>(total / grain_for(2) / 2 * 2, 1, kMostPieces);
  const FlushDenormals flush;
  parallel_for(pieces, 1, [&](int64_t piece, int64_t /*end*/) {
    for (const Item& item : items) {
      const int64_t count = std::invoke(count_of, item);
      const int64_t runs = ceil_div(count, kRun);
      const int64_t begin = runs * piece / pieces * kRun;
      const int64_t end = std::min(runs * (piece + 1) / pieces * kRun, count);
      if (begin < end) body(piece, item, begin, end);
    }
  });
}

}  // namespace

void update(std::span<const UpdateTask> tasks) {
  for_shares(tasks, &UpdateTask::count,
             [](int64_t /*piece*/, const UpdateTask& task, int64_t begin, int64_t end) {
               const UpdateRule& rule = task.rule;
               (task.dtype == DType::Float64 ? rule.float64 : rule.float32)(task, begin, end);
             });
}

double sum_of_squares(std::span<const Array> arrays) {
  std::array<double, kMostPieces> sums{};
  for_shares(arrays, &Array::numel,
             [&](int64_t piece, const Array& array, int64_t begin, int64_t end) {
               sums[piece] += SPOOL_DISPATCH_REAL(array.dtype(), squares)(array.data(), begin, end);
             });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

UpdateRule update_rule(const SgdTerms<double>& terms) { return SPOOL_DISPATCH(Sgd::rule)(terms); }

UpdateRule update_rule(const AdamTerms<double>& terms, bool bounded) {
  return bounded ? SPOOL_DISPATCH(BoundedAdam::rule)(terms)
                 : SPOOL_DISPATCH(PlainAdam::rule)(terms);
}

UpdateRule update_rule(const AdagradTerms<double>& terms) {
  return SPOOL_DISPATCH(Adagrad::rule)(terms);
}

UpdateRule update_rule(const AdadeltaTerms<double>& terms) {
  return SPOOL_DISPATCH(Adadelta::rule)(terms);
}

UpdateRule update_rule(const RmspropTerms<double>& terms) {
  return SPOOL_DISPATCH(Rmsprop::rule)(terms);
}

UpdateRule update_rule(const LionTerms<double>& terms) { return SPOOL_DISPATCH(Lion::rule)(terms); }

}  // namespace spool::kernels
#endif
