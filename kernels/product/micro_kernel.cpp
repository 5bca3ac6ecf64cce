#include <spool/kernels/product/micro_kernel.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/product/micro_kernel.cpp"
#include <spool/kernels/simd/each_target.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

// The sums, one row of B and one element of A must all fit in the registers.
constexpr int kRegisters = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 32 : 16;
constexpr int kMaxVectors = kRegisters / 8;

// Rows [row, row + rows) by kVectors vectors from column `col`, where rows <= kRows.
template <class T, int kRows, int kVectors>
HWY_INLINE void multiply_tile(const Product<T>& p, int64_t row, int64_t rows, int64_t col) {
  constexpr int64_t kStep = kLanes<T>;
  const T* a[kRows];
  Vec<T> sums[kRows][kVectors];
  SPOOL_UNROLL
  for (int i = 0; i < kRows; ++i) {
    a[i] = p.a + p.a_rows[row + std::min<int64_t>(i, rows - 1)];
    SPOOL_UNROLL
    for (int j = 0; j < kVectors; ++j) sums[i][j] = splat<T>(0);
  }

  const T* b = p.b + col;
  const int64_t b_stride = p.b_stride;
  for (const int64_t *k = p.a_depth, *end = k + p.depth; k != end; ++k, b += b_stride) {
    Vec<T> b_row[kVectors];
    SPOOL_UNROLL
    for (int j = 0; j < kVectors; ++j) b_row[j] = load(b + j * kStep);
    SPOOL_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const Vec<T> a_element = splat(a[i][*k]);
      SPOOL_UNROLL
      for (int j = 0; j < kVectors; ++j) sums[i][j] = hn::MulAdd(a_element, b_row[j], sums[i][j]);
    }
  }

  // Copied out, because the compiler must assume that the stores below change `p`.
  const Epilogue<T> epilogue = p.epilogue;
  T* const c = p.c + col;
  const int64_t* const c_rows = p.c_rows + row;
  const int64_t last_lanes = p.cols - col - (kVectors - 1) * kStep;
  const auto finish = [&](Vec<T> sum, T* to, int64_t j, auto lanes) {
    if (epilogue.accumulate) sum = sum + load(to + j, lanes);
    if (epilogue.bias != nullptr) sum = sum + load(epilogue.bias + col + j, lanes);
    store(epilogue.relu ? rectified(sum) : sum, to + j, lanes);
  };
  SPOOL_UNROLL
  for (int i = 0; i < kRows; ++i) {
    if (i >= rows) break;
    T* const to = c + c_rows[i];
    SPOOL_UNROLL
    for (int j = 0; j < kVectors; ++j) {
      if (j < kVectors - 1 || last_lanes >= kStep) {
        finish(sums[i][j], to, j * kStep, AllLanes{});
      } else {
        finish(sums[i][j], to, j * kStep, last_lanes);
      }
    }
  }
}

// All rows of the panel that starts at column `col`, with the narrowest tile that covers it.
template <class T, int kVectors>
HWY_NOINLINE HWY_FLATTEN void multiply_panel(const Product<T>& p, int64_t col) {
  if constexpr (kVectors > 1) {
    if (p.cols - col <= (kVectors - 1) * kLanes<T>) return multiply_panel<T, kVectors - 1>(p, col);
  }
  constexpr int kRows = kVectors == kMaxVectors ? 6 : 8;
  int64_t row = 0;
  for (; p.rows - row > 4; row += kRows) {
    multiply_tile<T, kRows, kVectors>(p, row, std::min<int64_t>(kRows, p.rows - row), col);
  }
  if (p.rows - row > 1) {
    multiply_tile<T, 4, kVectors>(p, row, p.rows - row, col);
  } else if (p.rows - row == 1) {
    multiply_tile<T, 1, kVectors>(p, row, 1, col);
  }
}

template <class T>
void multiply(const Product<T>& product) {
  for (int64_t col = 0; col < product.cols; col += kMaxVectors * kLanes<T>) {
    multiply_panel<T, kMaxVectors>(product, col);
  }
}

}  // namespace

template <class T>
MicroKernel<T> micro_kernel() {
  return {kLanes<T>, kMaxVectors * kLanes<T>, &multiply<T>};
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

template <class T>
MicroKernel<T> MicroKernel<T>::current() {
  return SPOOL_DISPATCH(micro_kernel<T>)();
}

template struct MicroKernel<float>;
template struct MicroKernel<double>;

}  // namespace spool::kernels
#endif
