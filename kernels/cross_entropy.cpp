#include <numeric>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/cross_entropy.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/cross_entropy.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/math.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {

template <class T>
Array class_losses(const Array& log_probs, const Labels& labels) {
  const int64_t rows = log_probs.size(0);
  const int64_t classes = log_probs.size(1);
  const T* weights = labels.weights.data<T>();
  const double smoothing = labels.smoothing;
  Array losses = Array::empty({rows}, log_probs.dtype());
  const auto loss_of = [&](const T* row, int64_t target) {
    const double picked = -weights[target] * row[target];
    if (smoothing == 0) return picked;
    Vec<T> all = splat<T>(0);
    for_lanes<T>(classes, [&](int64_t i, auto lanes) {
      all = hn::NegMulAdd(load(weights + i, lanes), load(row + i, lanes), all);
    });
    return (1 - smoothing) * picked + smoothing * sum_of_lanes(all) / static_cast<double>(classes);
  };
  parallel_for(rows, grain_for(smoothing == 0 ? 8 : classes + 32), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t target = labels.targets.data<int64_t>()[row];
      const T* from = log_probs.data<T>() + row * classes;
      losses.data<T>()[row] = target == labels.ignored ? 0 : static_cast<T>(loss_of(from, target));
    }
  });
  return losses;
}

template <class T>
Array class_losses_backward(const Array& log_probs, const Labels& labels, const Array& grads,
                            double scale) {
  using V = Vec<T>;
  const int64_t rows = labels.targets.numel();
  const int64_t classes = labels.weights.numel();
  const T* weights = labels.weights.data<T>();
  const double spread = labels.smoothing / static_cast<double>(classes);
  const double spread_total =
      spread > 0 ? spread * std::accumulate(weights, weights + classes, 0.0) : 0;
  const int64_t grad_stride = grads.dim() == 0 ? 0 : grads.stride(0);
  Array out = Array::empty({rows, classes}, grads.dtype());
  parallel_for(rows, grain_for(4 * classes + 32), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t target = labels.targets.data<int64_t>()[row];
      T* to = out.data<T>() + row * classes;
      if (target == labels.ignored) {
        std::fill_n(to, classes, 0);
        continue;
      }
      const double grad = scale * grads.data<T>()[row * grad_stride];
      const double at_target = (1 - labels.smoothing) * weights[target];
      const V per_weight = constant<V>(-grad * spread);
      const V per_probability = constant<V>(grad * (at_target + spread_total));
      const T* from = log_probs.defined() ? log_probs.data<T>() + row * classes : nullptr;
      for_lanes<T>(classes, [=](int64_t i, auto lanes) {
        V value = per_weight * load(weights + i, lanes);
        if (from != nullptr) {
          value = hn::MulAdd(per_probability, math::exp(load(from + i, lanes)), value);
        }
        store(value, to + i, lanes);
      });
      to[target] -= static_cast<T>(grad * at_target);
    }
  });
  return out;
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

Array class_losses(const Array& log_probs, const Labels& labels) {
  return SPOOL_DISPATCH_REAL(log_probs.dtype(), class_losses)(log_probs, labels);
}

Array class_losses_backward(const Array& log_probs, const Labels& labels, const Array& grads,
                            double scale) {
  return SPOOL_DISPATCH_REAL(grads.dtype(), class_losses_backward)(log_probs, labels, grads, scale);
}

}  // namespace spool::kernels
#endif
