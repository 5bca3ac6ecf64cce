#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/norm/norm.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/norm/rows.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/row_sum.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

int64_t rows_per_task(int64_t length) { return grain_for(2 * length + 64); }

template <class T>
HWY_INLINE Vec<T> standardized(Vec<T> x, Standardizer<T> by) {
  return (x - splat(by.center) - splat(by.residual)) * splat(by.scale);
}

}  // namespace

// Each row is read from memory once, and then from the cache. Rows go through each stage a few at a
// time, so that a short row's sums, root and division overlap with its neighbours'.
template <class T>
HWY_FLATTEN void normalize_row_range(const Array& y, const Norm& norm, const T* bias, double eps,
                                     int64_t begin, int64_t end) {
  const int64_t length = y.size(1);
  const double share = 1 / static_cast<double>(length);
  const T* weight = norm.weight.data<T>();
  auto* statistics = norm.statistics.data<Standardizer<T>>();
  const int64_t together = std::max<int64_t>(1, 2048 / length);
  for (int64_t first = begin; first < end; first += together) {
    const int64_t last = std::min(end, first + together);
    for (int64_t row = first; row < last; ++row) {
      const T* x = norm.x.data<T>() + row * length;
      const auto element = [x](int64_t i, auto lanes) { return load(x + i, lanes); };
      statistics[row].center =
          norm.centered ? sum_over_row<T>(length, element) * static_cast<T>(share) : 0;
    }
    for (int64_t row = first; row < last; ++row) {
      const T* x = norm.x.data<T>() + row * length;
      const T center = statistics[row].center;
      const RowSums sums = sums_over_row<T>(length, [x, center](int64_t i, auto lanes) {
        const Vec<T> deviation = load(x + i, lanes) - splat(center);
        return WeightedTerm<T>{deviation, deviation};
      });
      statistics[row] = Standardizer<T>::from(center, norm.centered ? sums.plain * share : 0,
                                              sums.weighted * share, eps);
    }
    for (int64_t row = first; row < last; ++row) {
      const T* x = norm.x.data<T>() + row * length;
      T* to = y.data<T>() + row * length;
      const T* next = norm.x.data<T>() + std::min(row + together, end - 1) * length;
      for_lanes<T>(length, [=, by = statistics[row]](int64_t i, auto lanes) {
        __builtin_prefetch(next + i, 0, 2);  // Or reading and writing memory would take turns.
        store(hn::MulAdd(standardized(load(x + i, lanes), by), load(weight + i, lanes),
                         load(bias + i, lanes)),
              to + i, lanes);
      });
    }
  }
}

template <class T>
void normalize_rows(const Array& y, const Norm& norm, const Array& bias, double eps) {
  parallel_for(y.size(0), rows_per_task(y.size(1)), [&](int64_t begin, int64_t end) {
    normalize_row_range(y, norm, bias.data<T>(), eps, begin, end);
  });
}

template <class T>
HWY_FLATTEN void backward_row_range(const Array& grad_x, const Array& grad_y, const Norm& norm,
                                    T* grad_weight, int64_t begin, int64_t end) {
  const int64_t length = grad_x.size(1);
  const double share = 1 / static_cast<double>(length);
  const T* weight = norm.weight.data<T>();
  T* grad_bias = grad_weight + length;
  std::fill_n(grad_weight, 2 * length, 0);
  for (int64_t row = begin; row < end; ++row) {
    const T* x = norm.x.data<T>() + row * length;
    const T* from = grad_y.data<T>() + row * length;
    T* to = grad_x.data<T>() + row * length;
    const Standardizer<T> by = norm.statistics.data<Standardizer<T>>()[row];
    const RowSums sums = sums_over_row<T>(length, [=](int64_t i, auto lanes) {
      const Vec<T> grad = load(from + i, lanes);
      const Vec<T> z = standardized(load(x + i, lanes), by);
      store(hn::MulAdd(grad, z, load(grad_weight + i, lanes)), grad_weight + i, lanes);
      store(grad + load(grad_bias + i, lanes), grad_bias + i, lanes);
      return WeightedTerm<T>{grad * load(weight + i, lanes), z};
    });
    const auto offset = static_cast<T>(norm.centered ? sums.plain * share : 0);
    const auto slope = static_cast<T>(sums.weighted * share);
    for_lanes<T>(length, [=](int64_t i, auto lanes) {
      const Vec<T> grad = load(from + i, lanes) * load(weight + i, lanes) - splat(offset);
      const Vec<T> z = standardized(load(x + i, lanes), by);
      store(hn::NegMulAdd(z, splat(slope), grad) * splat(by.scale), to + i, lanes);
    });
  }
}

template <class T>
Array normalize_rows_backward(const Array& grad_x, const Array& grad_y, const Norm& norm) {
  const int64_t rows = grad_x.size(0);
  const int64_t length = grad_x.size(1);
  // Long rows share a task too, or the parts would outgrow the input.
  const int64_t grain = std::max(rows_per_task(length), std::min<int64_t>(rows / 8, 32));
  Array parts = Array::empty({ceil_div(rows, grain), 2, length}, dtype_of<T>);
  parallel_for(rows, grain, [&](int64_t begin, int64_t end) {
    T* part = parts.data<T>() + begin / grain * 2 * length;
    backward_row_range(grad_x, grad_y, norm, part, begin, end);
  });
  return parts;
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

void normalize_rows(const Array& y, const Norm& norm, const Array& bias, double eps) {
  SPOOL_DISPATCH_REAL(y.dtype(), normalize_rows)(y, norm, bias, eps);
}

Array normalize_rows_backward(const Array& grad_x, const Array& grad_y, const Norm& norm) {
  return SPOOL_DISPATCH_REAL(grad_x.dtype(), normalize_rows_backward)(grad_x, grad_y, norm);
}

}  // namespace spool::kernels
#endif
