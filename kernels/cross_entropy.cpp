#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/cross_entropy.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/cross_entropy.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/math.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {

template <class T>
Array pick_losses(const Array& log_probs, const Array& targets, int64_t ignored) {
  const int64_t classes = log_probs.size(1);
  Array losses = Array::empty(targets.shape(), log_probs.dtype());
  parallel_for(targets.numel(), grain_for(8), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t target = targets.data<int64_t>()[row];
      losses.data<T>()[row] = target == ignored ? 0 : -log_probs.data<T>()[row * classes + target];
    }
  });
  return losses;
}

template <class T>
Array cross_entropy_backward(const Array& log_probs, const Array& targets, int64_t ignored,
                             const Array& grads, double scale) {
  using V = Vec<T>;
  const int64_t classes = log_probs.size(1);
  const int64_t grad_stride = grads.dim() == 0 ? 0 : grads.stride(0);
  Array out = Array::empty_like(log_probs);
  parallel_for(targets.numel(), grain_for(4 * classes + 32), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t target = targets.data<int64_t>()[row];
      const T* from = log_probs.data<T>() + row * classes;
      T* to = out.data<T>() + row * classes;
      if (target == ignored) {
        std::fill_n(to, classes, 0);
        continue;
      }
      const V weight = constant<V>(scale * grads.data<T>()[row * grad_stride]);
      for_lanes<T>(classes, [&](int64_t i, auto lanes) {
        const auto is_target = hn::Iota(Tag<T>(), 0) == splat(static_cast<T>(target - i));
        const V one_hot = hn::IfThenElseZero(is_target, constant<V>(1));
        store(weight * (math::exp(load(from + i, lanes)) - one_hot), to + i, lanes);
      });
    }
  });
  return out;
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

Array pick_losses(const Array& log_probs, const Array& targets, int64_t ignored) {
  return SPOOL_DISPATCH_REAL(log_probs.dtype(), pick_losses)(log_probs, targets, ignored);
}

Array cross_entropy_backward(const Array& log_probs, const Array& targets, int64_t ignored,
                             const Array& grads, double scale) {
  return SPOOL_DISPATCH_REAL(log_probs.dtype(), cross_entropy_backward)(log_probs, targets, ignored,
                                                                        grads, scale);
}

}  // namespace spool::kernels
#endif
