#include <spool/kernels/product/micro_kernel.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/product/micro_kernel.cpp"
#include <spool/kernels/simd/each_target.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

// The sums, one row of B and one element of A must all fit in the registers.
constexpr int kRegisters = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 32 : 16;
constexpr int kMaxVectors = kRegisters / 8;

// The operands' elements are numbers.
struct Plain {
  template <class V>
  static HWY_INLINE V multiply_add(V a, V b, V sum) {
    return hn::MulAdd(a, b, sum);
  }
};

#if HWY_TARGET == HWY_AVX3
// They are pairs of bfloat16. Highway 1.0 lacks this instruction, and its intrinsic would not
// inline into code for a target without it.
struct Pairs {
  static HWY_INLINE Vec<float> multiply_add(Vec<float> a, Vec<float> b, Vec<float> sum) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return sum;
  }
};
#endif

// The sums of up to kRows rows by kVectors vectors, which never leave the registers.
template <class T, int kRows, int kVectors>
struct Tile {
  template <class Elements>
  HWY_INLINE void multiply(const Product<T>& p) {
    const T* a[kRows];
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
      for (int j = 0; j < kVectors; ++j) b_row[j] = load(b + j * kLanes<T>);
      SPOOL_UNROLL
      for (int i = 0; i < kRows; ++i) {
        const Vec<T> a_element = splat(a[i][*k]);
        SPOOL_UNROLL
        for (int j = 0; j < kVectors; ++j) {
          sums[i][j] = Elements::multiply_add(a_element, b_row[j], sums[i][j]);
        }
      }
    }
  }

  HWY_INLINE void finish(const Product<T>& p, auto last_lanes) {
    // Copied out, because the compiler must assume that the stores below change `p`.
    const auto [accumulate, bias, relu] = p.epilogue;
    T* const c = p.c + col;
    const int64_t* const c_rows = p.c_rows + row;
    if (bias != nullptr) {
      for_each(last_lanes, [from = bias + col](Vec<T>& sum, int /*i*/, int64_t j, auto lanes) {
        sum = sum + load(from + j, lanes);
      });
    }
    if (accumulate) {
      for_each(last_lanes, [&, rectify = relu](Vec<T> sum, int i, int64_t j, auto lanes) {
        sum = sum + load(c + c_rows[i] + j, lanes);
        store(rectify ? rectified(sum) : sum, c + c_rows[i] + j, lanes);
      });
      return;
    }
    if (relu) for_each(last_lanes, [](Vec<T>& sum, auto... /*where*/) { sum = rectified(sum); });
    for_each(last_lanes, [&](Vec<T> sum, int i, int64_t j, auto lanes) {
      store(sum, c + c_rows[i] + j, lanes);
    });
  }

  HWY_INLINE void for_each(auto last_lanes, const auto& visit) {
    SPOOL_UNROLL
    for (int i = 0; i < kRows; ++i) {
      if (i >= rows) break;
      SPOOL_UNROLL
      for (int j = 0; j < kVectors - 1; ++j) visit(sums[i][j], i, j * kLanes<T>, AllLanes{});
      visit(sums[i][kVectors - 1], i, (kVectors - 1) * kLanes<T>, last_lanes);
    }
  }

  int64_t row, rows, col;
  Vec<T> sums[kRows][kVectors] = {};
};

template <class Elements, int kRows, int kVectors, class T>
HWY_INLINE void multiply_tile(const Product<T>& p, int64_t row, int64_t rows, int64_t col) {
  Tile<T, kRows, kVectors> tile{row, rows, col};
  tile.template multiply<Elements>(p);
  const int64_t last_lanes = p.cols - col - (kVectors - 1) * kLanes<T>;
  if (last_lanes >= kLanes<T>) return tile.finish(p, AllLanes{});
  tile.finish(p, last_lanes);
}

// All rows of the panel that starts at column `col`, with the narrowest tile that covers it.
template <class Elements, int kVectors, class T>
HWY_NOINLINE HWY_FLATTEN void multiply_panel(const Product<T>& p, int64_t col) {
  if constexpr (kVectors > 1) {
    if (p.cols - col <= (kVectors - 1) * kLanes<T>) {
      return multiply_panel<Elements, kVectors - 1>(p, col);
    }
  }
  constexpr int kRows = kVectors == kMaxVectors ? 6 : 8;
  int64_t row = 0;
  for (; p.rows - row >= kRows; row += kRows) {
    multiply_tile<Elements, kRows, kVectors>(p, row, kRows, col);
  }
  for (; p.rows - row > 1; row += 4) {
    multiply_tile<Elements, 4, kVectors>(p, row, std::min<int64_t>(4, p.rows - row), col);
  }
  if (p.rows - row == 1) multiply_tile<Elements, 1, kVectors>(p, row, 1, col);
}

template <class Elements, class T>
void multiply(const Product<T>& product) {
  for (int64_t col = 0; col < product.cols; col += kMaxVectors * kLanes<T>) {
    multiply_panel<Elements, kMaxVectors>(product, col);
  }
}

}  // namespace

template <class T>
MicroKernel<T> micro_kernel([[maybe_unused]] bool paired) {
  MicroKernel<T> kernel{kLanes<T>, kMaxVectors * kLanes<T>, &multiply<Plain, T>};
#if HWY_TARGET == HWY_AVX3
  if constexpr (std::is_same_v<T, float>) {
    if (paired) kernel.multiply = &multiply<Pairs, T>;
  }
#endif
  return kernel;
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

template <class T>
MicroKernel<T> MicroKernel<T>::current(bool paired) {
  return SPOOL_DISPATCH(micro_kernel<T>)(paired);
}

template struct MicroKernel<float>;
template struct MicroKernel<double>;

}  // namespace spool::kernels
#endif
