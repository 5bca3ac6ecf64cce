#include <cstring>
#include <spool/kernels/product/micro_kernel.hpp>
#include <utility>

#define HWY_TARGET_INCLUDE "spool/kernels/product/micro_kernel.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/tile.hpp>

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

// They are pairs of bfloat16. Highway 1.0 lacks these instructions, and their intrinsics would not
// inline into code for a target without them.
struct Pairs {
  template <class V>
  static HWY_INLINE V multiply_add(V a, V b, V sum) {
#if HWY_ARCH_ARM_A64
    asm(".arch_extension bf16\n bfdot %0.4s, %1.8h, %2.8h"
        : "+w"(sum.raw)
        : "w"(a.raw), "w"(b.raw));
#else
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
#endif
    return sum;
  }
};

template <class Elements, int kRows, int kVectors, class T>
HWY_INLINE void multiply_tile(const Product<T>& p, Lookahead& ahead, int64_t row, int64_t rows,
                              int64_t col) {
  Tile<T, kRows, kVectors> tile{row, rows, col};
  if constexpr (requires { Elements::multiply(tile, p, ahead); }) {
    Elements::multiply(tile, p, ahead);
  } else {
    tile.template multiply<Elements>(p, ahead);
  }
  tile.finish(p);
}

template <class Elements, int kVectors, class T>
HWY_NOINLINE HWY_FLATTEN void multiply_rows(const Product<T>& p, Lookahead& ahead, int64_t row,
                                            int64_t col) {
  constexpr int kRows = kVectors == kMaxVectors ? 6 : 8;
  for (; p.rows - row >= kRows; row += kRows) {
    multiply_tile<Elements, kRows, kVectors>(p, ahead, row, kRows, col);
  }
  for (; p.rows - row > 1; row += 4) {
    multiply_tile<Elements, 4, kVectors>(p, ahead, row, std::min<int64_t>(4, p.rows - row), col);
  }
  if (p.rows - row == 1) multiply_tile<Elements, 1, kVectors>(p, ahead, row, 1, col);
}

#if HWY_TARGET == HWY_AVX3
// A tile one vector wide takes a load for each multiplication, and the loads limit it. Where two
// elements of A lie side by side, in depth or in rows, one load brings both, in alternate lanes.
template <bool kInDepth>
struct Twos {
  static HWY_INLINE bool fit(const int64_t* offsets, int64_t count) {
    int64_t misfits = count % 2;
    for (int64_t i = 0; i < count / 2; ++i) misfits |= offsets[2 * i + 1] - offsets[2 * i] - 1;
    return misfits == 0;
  }

  // The even lanes of both in turn, and the odd ones. This is its own inverse.
  static HWY_INLINE auto deal(Vec<float> first, Vec<float> second) {
    return std::pair(hn::OddEven(hn::DupEven(second), first),
                     hn::OddEven(second, hn::DupOdd(first)));
  }

  template <int kRows>
  static HWY_INLINE void multiply(Tile<float, kRows, 1>& tile, const Product<float>& p,
                                  Lookahead& ahead) {
    constexpr int kDeep = kInDepth ? 2 : 1;
    constexpr int kHigh = kInDepth ? 1 : 2;
    constexpr int kLoads = kRows / kHigh;
    const float* a[kLoads];
    Vec<float> even[kLoads];
    Vec<float> odd[kLoads];
    SPOOL_UNROLL
    for (int i = 0; i < kLoads; ++i) {
      a[i] = p.a + p.a_rows[tile.row + std::min<int64_t>(i * kHigh, tile.rows - kHigh)];
      even[i] = odd[i] = splat(0.0F);
    }
    const float* b = p.b + tile.col;
    const int64_t b_stride = p.b_stride;
    for_each_depth<kDeep, 2 * kLoads>(p, ahead, [&](int64_t k) {
      const auto [b_even, b_odd] = kInDepth ? deal(load(b), load(b + b_stride))
                                            : std::pair(hn::DupEven(load(b)), hn::DupOdd(load(b)));
      SPOOL_UNROLL
      for (int i = 0; i < kLoads; ++i) {
        double bits = 0;
        std::memcpy(&bits, a[i] + k, sizeof(bits));
        const Vec<float> two = hn::BitCast(Tag<float>(), splat(bits));
        even[i] = hn::MulAdd(two, b_even, even[i]);
        odd[i] = hn::MulAdd(two, b_odd, odd[i]);
      }
      b += kDeep * b_stride;
    });
    SPOOL_UNROLL
    for (int i = 0; i < kLoads; ++i) {
      const auto [first, second] = deal(even[i], odd[i]);
      tile.sums[i * kHigh][0] = kInDepth ? first + second : first;
      if constexpr (!kInDepth) tile.sums[i * kHigh + 1][0] = second;
    }
  }
};

// A row's sum is the same whichever rows come with it, so callers may cut between any two.
HWY_NOINLINE HWY_FLATTEN void multiply_narrow(const Product<float>& p, Lookahead& ahead,
                                              int64_t col) {
  if (p.depth >= 16 && Twos<true>::fit(p.a_depth, p.depth)) {
    return multiply_rows<Twos<true>, 1>(p, ahead, 0, col);
  }
  int64_t row = 0;
  for (int64_t rows = 0; p.rows - row >= 10; row += rows) {
    rows = std::min<int64_t>(16, (p.rows - row) / 2 * 2);
    if (!Twos<false>::fit(p.a_rows + row, rows)) break;
    multiply_tile<Twos<false>, 16, 1>(p, ahead, row, rows, col);
  }
  multiply_rows<Plain, 1>(p, ahead, row, col);
}
#endif

// The panel that starts at column `col`, with the narrowest tile that covers it.
template <class Elements, int kVectors, class T>
HWY_INLINE void multiply_panel(const Product<T>& p, Lookahead& ahead, int64_t col) {
  if constexpr (kVectors > 1) {
    if (p.cols - col <= (kVectors - 1) * kLanes<T>) {
      return multiply_panel<Elements, kVectors - 1>(p, ahead, col);
    }
  }
#if HWY_TARGET == HWY_AVX3
  if constexpr (kVectors == 1 && std::is_same_v<Elements, Plain> && std::is_same_v<T, float>) {
    return multiply_narrow(p, ahead, col);
  }
#endif
  multiply_rows<Elements, kVectors>(p, ahead, 0, col);
}

// A tile of one row and two vectors would mostly wait for its own sums, so a lone row takes several
// panels at once. Returns how many columns that covered.
template <class T>
HWY_NOINLINE HWY_FLATTEN int64_t multiply_lone_row(const Product<T>& p, Lookahead& ahead) {
  constexpr int kVectors = kLoneRowWidth<T> / kLanes<T>;
  int64_t col = 0;
  for (; p.cols - col >= kLoneRowWidth<T>; col += kLoneRowWidth<T>) {
    multiply_tile<Plain, 1, kVectors>(p, ahead, 0, 1, col);
  }
  return col;
}

template <class Elements, class T>
void multiply(const Product<T>& product) {
  Lookahead& ahead = Lookahead::of_this_thread();
  int64_t col = 0;
  if constexpr (HWY_TARGET == HWY_AVX2) {
    if (product.rows == 1) col = multiply_lone_row(product, ahead);
  }
  for (; col < product.cols; col += kMaxVectors * kLanes<T>) {
    multiply_panel<Elements, kMaxVectors>(product, ahead, col);
  }
}

}  // namespace

template <class T>
MicroKernel<T> micro_kernel([[maybe_unused]] bool paired) {
  MicroKernel<T> kernel{kLanes<T>, kMaxVectors * kLanes<T>, &multiply<Plain, T>};
  if constexpr ((HWY_TARGET == HWY_AVX3 || (HWY_ARCH_ARM_A64 && kLanes<float> == 4)) &&
                std::is_same_v<T, float>) {
    if (paired) kernel.multiply = &multiply<Pairs, T>;
  }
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
