#include <cmath>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/softmax.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/softmax.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/math.hpp>
#include <spool/kernels/simd/row_sum.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

// Calls `body(offset, length)` for each row of `rows`.
template <class Body>
void for_each_row(const Array& rows, const Body& body) {
  if (rows.numel() == 0) return;
  const int64_t length = rows.shape().back();
  parallel_for(rows.numel() / length, grain_for(4 * length + 64), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) body(row * length, length);
  });
}

}  // namespace

template <class T>
void softmax(const Array& y, const Array& x, bool logarithm) {
  using V = Vec<T>;
  for_each_row(x, [&](int64_t offset, int64_t length) {
    const T* from = x.data<T>() + offset;
    T* to = y.data<T>() + offset;
    // The maximum may miss a NaN, but the sum will not.
    V largest = constant<V>(-math::kInfinity);
    for_lanes<T>(length, [&](int64_t i, auto lanes) {
      largest = hn::Max(largest, first_lanes(load(from + i, lanes), lanes, largest));
    });
    largest = hn::MaxOfLanes(Tag<T>(), largest);
    const T total = sum_over_row<T>(length, [&](int64_t i, auto lanes) {
      const V power = math::exp(first_lanes(load(from + i, lanes), lanes, largest) - largest);
      if (!logarithm) store(power, to + i, lanes);
      return power;
    });
    const V scale = splat<T>(logarithm ? std::log(total) : 1 / total);
    for_lanes<T>(length, [&](int64_t i, auto lanes) {
      store(logarithm ? load(from + i, lanes) - largest - scale : load(to + i, lanes) * scale,
            to + i, lanes);
    });
  });
}

template <class T>
void softmax_backward(const Array& grad_x, const Array& grad_y, const Array& y, bool logarithm) {
  using V = Vec<T>;
  for_each_row(y, [&](int64_t offset, int64_t length) {
    const T* grads = grad_y.data<T>() + offset;
    const T* outputs = y.data<T>() + offset;
    T* to = grad_x.data<T>() + offset;
    const V total = splat(sum_over_row<T>(length, [&](int64_t i, auto lanes) {
      return logarithm ? load(grads + i, lanes) : load(grads + i, lanes) * load(outputs + i, lanes);
    }));
    for_lanes<T>(length, [&](int64_t i, auto lanes) {
      const V grad = load(grads + i, lanes);
      const V output = load(outputs + i, lanes);
      store(logarithm ? hn::NegMulAdd(math::exp(output), total, grad) : output * (grad - total),
            to + i, lanes);
    });
  });
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

void softmax(const Array& y, const Array& x, bool logarithm) {
  SPOOL_DISPATCH_REAL(y.dtype(), softmax)(y, x, logarithm);
}

void softmax_backward(const Array& grad_x, const Array& grad_y, const Array& y, bool logarithm) {
  SPOOL_DISPATCH_REAL(y.dtype(), softmax_backward)(grad_x, grad_y, y, logarithm);
}

}  // namespace spool::kernels
#endif
