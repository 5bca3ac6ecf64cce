#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/float_mode.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/product/dots.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/product/dots.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/streaming.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

constexpr int64_t kGroup = 4;  // Rows of `many` that are read side by side.

template <class T, int kRows>
HWY_FLATTEN void dot_group(const Array& c, const Array& few, const Array& many, int64_t first,
                           bool streams) {
  if constexpr (kRows > 1) {
    if (few.size(0) < kRows) return dot_group<T, kRows - 1>(c, few, many, first, streams);
  }
  const int64_t count = std::min(kGroup, many.size(0) - first);
  const T* right[kGroup];
  for (int64_t j = 0; j < kGroup; ++j) {
    right[j] = many.data<T>() + (first + std::min(j, count - 1)) * many.stride(0);
  }
  // Blocks add up in double, so that long rows lose no accuracy.
  constexpr int64_t kBlock = 256 * kLanes<T>;
  double totals[kRows][kGroup] = {};
  for (int64_t start = 0; start < few.size(1); start += kBlock) {
    Vec<T> sums[kRows][kGroup];
    SPOOL_UNROLL
    for (int i = 0; i < kRows * kGroup; ++i) sums[i / kGroup][i % kGroup] = splat<T>(0);
    for_lanes<T>(std::min(kBlock, few.size(1) - start), [&](int64_t k, auto lanes) {
      if (streams) {
        for (const T* row : right) fetch_beyond(row + start + k);
      }
      SPOOL_UNROLL
      for (int i = 0; i < kRows; ++i) {
        const Vec<T> left = load(few.data<T>() + i * few.stride(0) + start + k, lanes);
        SPOOL_UNROLL
        for (int j = 0; j < kGroup; ++j) {
          sums[i][j] = hn::MulAdd(left, load(right[j] + start + k, lanes), sums[i][j]);
        }
      }
    });
    SPOOL_UNROLL
    for (int i = 0; i < kRows * kGroup; ++i) {
      totals[i / kGroup][i % kGroup] += sum_of_lanes(sums[i / kGroup][i % kGroup]);
    }
  }
  for (int i = 0; i < kRows; ++i) {
    for (int64_t j = 0; j < count; ++j) {
      c.data<T>()[i * c.stride(0) + (first + j) * c.stride(1)] = static_cast<T>(totals[i][j]);
    }
  }
}

}  // namespace

template <class T>
void dot_rows(const Array& c, const Array& few, const Array& many, bool streams) {
  parallel_for(ceil_div(many.size(0), kGroup), grain_for(kGroup * many.size(1) / 2),
               [&](int64_t begin, int64_t end) {
                 for (int64_t group = begin; group < end; ++group) {
                   dot_group<T, kMostDotRows>(c, few, many, group * kGroup, streams);
                 }
               });
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

void dot_rows(const Array& c, const Array& few, const Array& many, int64_t elements_in_all) {
  constexpr int64_t kCacheElements = int64_t{1} << 19;
  const FlushDenormals flush;
  SPOOL_DISPATCH_REAL(c.dtype(), dot_rows)(
      c, few, many, std::max(elements_in_all, many.numel()) > kCacheElements);
}

}  // namespace spool::kernels
#endif
