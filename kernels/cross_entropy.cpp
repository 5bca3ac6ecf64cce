#include <numeric>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/cross_entropy.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/cross_entropy.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/math.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {

namespace {

// The distance between the classes of a row.
int64_t class_stride(const Labels& labels) {
  return labels.targets.shape().slice(1, labels.targets.dim()).product();
}

}  // namespace

template <class T>
Array class_losses(const Array& log_probs, const Labels& labels) {
  const int64_t classes = log_probs.size(1);
  const int64_t stride = class_stride(labels);
  const T* weights = labels.weights.data<T>();
  const double smoothing = labels.smoothing;
  Array losses = Array::empty(labels.targets.shape(), log_probs.dtype());
  const auto loss_of = [=](const T* row, int64_t target) {
    const double picked = -weights[target] * row[target * stride];
    if (smoothing == 0) return picked;
    double total = 0;
    if (stride == 1) {
      Vec<T> all = splat<T>(0);
      for_lanes<T>(classes, [&](int64_t i, auto lanes) {
        all = hn::NegMulAdd(load(weights + i, lanes), load(row + i, lanes), all);
      });
      total = sum_of_lanes(all);
    } else {
      for (int64_t i = 0; i < classes; ++i) total -= weights[i] * row[i * stride];
    }
    return (1 - smoothing) * picked + smoothing * total / static_cast<double>(classes);
  };
  parallel_evenly(
      losses.numel(), smoothing == 0 ? 8 : classes + 32, [&, loss_of](int64_t begin, int64_t end) {
        const int64_t* targets = labels.targets.data<int64_t>();
        const T* first = log_probs.data<T>();
        T* out = losses.data<T>();
        for (int64_t row = begin, position = begin % stride, ignored = labels.ignored; row < end;
             ++row) {
          const T* from = first + (row - position) * classes + position;
          out[row] = targets[row] == ignored ? 0 : static_cast<T>(loss_of(from, targets[row]));
          if (++position == stride) position = 0;
        }
      });
  return losses;
}

template <class T>
Array class_losses_backward(const Array& log_probs, const Labels& labels, const Array& grads,
                            double scale) {
  using V = Vec<T>;
  const int64_t classes = labels.weights.numel();
  const int64_t stride = class_stride(labels);
  const T* weights = labels.weights.data<T>();
  const int64_t* targets = labels.targets.data<int64_t>();
  const double spread = labels.smoothing / static_cast<double>(classes);
  const double spread_total =
      spread > 0 ? spread * std::accumulate(weights, weights + classes, 0.0) : 0;
  Array out = Array::empty(labels.targets.shape().inserted(1, classes), grads.dtype());
  if (out.numel() == 0) return out;

  // A task takes the rows at up to kWidth neighbouring positions.
  constexpr int64_t kWidth = 256;
  const int64_t strips = ceil_div(stride, kWidth);
  const int64_t cost = (4 * classes + 32) * std::min(stride, kWidth);
  parallel_evenly(out.size(0) * strips, cost, [&](int64_t begin, int64_t end) {
    T per_weight[kWidth];
    T per_probability[kWidth];
    T at_target[kWidth];
    for (int64_t task = begin; task < end; ++task) {
      const int64_t position = strips == 1 ? 0 : task % strips * kWidth;
      const int64_t first = (strips == 1 ? task : task / strips) * stride + position;
      const int64_t width = std::min(kWidth, stride - position);
      for (int64_t j = 0; j < width; ++j) {
        const int64_t target = targets[first + j];
        const double grad = scale * grads.data<T>()[grads.dim() == 0 ? 0 : first + j];
        const double share =
            target == labels.ignored ? 0 : (1 - labels.smoothing) * weights[target];
        per_weight[j] = static_cast<T>(-grad * spread);
        per_probability[j] = static_cast<T>(grad * (share + spread_total));
        at_target[j] = static_cast<T>(grad * share);
      }

      const int64_t offset = (first - position) * classes + position;
      T* to = out.data<T>() + offset;
      const T* from = log_probs.defined() ? log_probs.data<T>() + offset : nullptr;
      const auto write = [=](int64_t i, auto lanes, V smooth, V factor) {
        if (from != nullptr) smooth = hn::MulAdd(factor, math::exp(load(from + i, lanes)), smooth);
        store(smooth, to + i, lanes);
      };
      if (stride == 1) {
        const V smooth = splat(per_weight[0]);
        const V factor = splat(per_probability[0]);
        for_lanes<T>(targets[first] == labels.ignored ? 0 : classes, [=](int64_t i, auto lanes) {
          write(i, lanes, smooth * load(weights + i, lanes), factor);
        });
      } else {
        for (int64_t i = 0; i < classes; ++i) {
          for_lanes<T>(width, [&](int64_t j, auto lanes) {
            write(i * stride + j, lanes, load(per_weight + j, lanes) * splat(weights[i]),
                  load(per_probability + j, lanes));
          });
        }
      }
      for (int64_t j = 0; j < width; ++j) {
        if (targets[first + j] != labels.ignored) {
          to[targets[first + j] * stride + j] -= at_target[j];
        } else {
          for (int64_t i = 0; i < classes; ++i) to[i * stride + j] = 0;
        }
      }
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
