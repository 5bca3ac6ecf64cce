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

// The formulas are written once, for either of the two shapes below. Each offers reductions of
// `term(i, lanes)` that give a vector to use with the same lanes, and a loop over those lanes.

// Consecutive elements.
template <class T>
struct Row {
  HWY_INLINE void for_each(const auto& body) const { for_lanes<T>(length, body); }
  HWY_INLINE Vec<T> sum(const auto& term) const { return splat(sum_over_row<T>(length, term)); }
  HWY_INLINE Vec<T> max(const T* from) const {
    auto largest = constant<Vec<T>>(-math::kInfinity);
    for_each([&](int64_t i, auto lanes) {
      largest = hn::Max(largest, first_lanes(load(from + i, lanes), lanes, largest));
    });
    return hn::MaxOfLanes(Tag<T>(), largest);
  }
  static HWY_INLINE Vec<T> log(Vec<T> total) { return splat(std::log(hn::GetLane(total))); }

  int64_t length;
};

// Up to a vector of neighbouring columns.
template <class T>
struct Columns {
  HWY_INLINE void for_each(const auto& body) const {
    for (int64_t i = 0; i < length * stride; i += stride) body(i, width);
  }
  HWY_INLINE Vec<T> sum(const auto& term) const {
    constexpr int64_t kChain = 256;  // Longer ones would gather rounding errors.
    Vec<T> total = splat<T>(0);
    for (int64_t first = 0; first < length; first += kChain) {
      Vec<T> chain = splat<T>(0);
      for (int64_t i = first; i < std::min(length, first + kChain); ++i)
        chain = chain + term(i * stride, width);
      total = total + chain;
    }
    return total;
  }
  HWY_INLINE Vec<T> max(const T* from) const {
    auto largest = constant<Vec<T>>(-math::kInfinity);
    for_each([&](int64_t i, auto lanes) { largest = hn::Max(largest, load(from + i, lanes)); });
    return largest;
  }
  static HWY_INLINE Vec<T> log(Vec<T> total) { return math::log(total); }

  int64_t length, stride, width;
};

// Calls `body(offset, lines)` for each Row or Columns along `axis` of `x`.
template <class T, class Body>
HWY_INLINE void for_each_line(const Array& x, int64_t axis, const Body& body) {
  if (x.numel() == 0) return;
  const int64_t length = x.size(axis);
  const int64_t stride = length > 1 ? x.stride(axis) : 1;
  const int64_t strips = ceil_div(stride, kLanes<T>);
  const int64_t cost = 4 * length * std::min(stride, kLanes<T>) + 64;
  parallel_evenly(x.numel() / length / stride * strips, cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      if (stride == 1) {
        body(i * length, Row<T>{length});
      } else {
        const int64_t first = i % strips * kLanes<T>;
        body(i / strips * length * stride + first,
             Columns<T>{length, stride, std::min(kLanes<T>, stride - first)});
      }
    }
  });
}

}  // namespace

template <class T>
void softmax(const Array& y, const Array& x, int64_t axis, bool logarithm) {
  using V = Vec<T>;
  for_each_line<T>(x, axis, [&](int64_t offset, const auto lines) {
    const T* from = x.data<T>() + offset;
    T* to = y.data<T>() + offset;
    const V largest = lines.max(from);  // It may miss a NaN, but the sum will not.
    const V total = lines.sum([=](int64_t i, auto lanes) {
      const V power = math::exp(first_lanes(load(from + i, lanes), lanes, largest) - largest);
      if (!logarithm) store(power, to + i, lanes);
      return power;
    });
    const V scale = logarithm ? lines.log(total) : constant<V>(1) / total;
    lines.for_each([=](int64_t i, auto lanes) {
      store(logarithm ? load(from + i, lanes) - largest - scale : load(to + i, lanes) * scale,
            to + i, lanes);
    });
  });
}

template <class T>
void softmax_backward(const Array& grad_x, const Array& grad_y, const Array& y, int64_t axis,
                      bool logarithm) {
  using V = Vec<T>;
  for_each_line<T>(y, axis, [&](int64_t offset, const auto lines) {
    const T* grads = grad_y.data<T>() + offset;
    const T* outputs = y.data<T>() + offset;
    T* to = grad_x.data<T>() + offset;
    const V total = lines.sum([=](int64_t i, auto lanes) {
      return logarithm ? load(grads + i, lanes) : load(grads + i, lanes) * load(outputs + i, lanes);
    });
    lines.for_each([=](int64_t i, auto lanes) {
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

void softmax(const Array& y, const Array& x, int64_t axis, bool logarithm) {
  SPOOL_DISPATCH_REAL(y.dtype(), softmax)(y, x, axis, logarithm);
}

void softmax_backward(const Array& grad_x, const Array& grad_y, const Array& y, int64_t axis,
                      bool logarithm) {
  SPOOL_DISPATCH_REAL(y.dtype(), softmax_backward)(grad_x, grad_y, y, axis, logarithm);
}

}  // namespace spool::kernels
#endif
