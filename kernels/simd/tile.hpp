// The register tile of the product kernels.
#if defined(SPOOL_SIMD_TILE) == defined(HWY_TARGET_TOGGLE)
#ifdef SPOOL_SIMD_TILE
#undef SPOOL_SIMD_TILE
#else
#define SPOOL_SIMD_TILE
#endif

#include <spool/kernels/product/lookahead.hpp>
#include <spool/kernels/product/micro_kernel.hpp>
#include <spool/kernels/simd/vec.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {

/// Calls `step(offset in A)` at every kDeep-th place of the depth. If a step takes kMultiplyAdds,
/// this meanwhile fetches ahead at a rate that memory keeps up with; a burst would be dropped.
template <int kDeep, int kMultiplyAdds, class T>
HWY_INLINE void for_each_depth(const Product<T>& p, Lookahead& lookahead, const auto& step) {
  constexpr std::size_t kBytes = std::size_t{2} * kMultiplyAdds;
  const int64_t* k = p.a_depth;
  const Lookahead::Bytes ahead = lookahead.take(p.depth / kDeep * kBytes);
  for (std::size_t i = 0; i < ahead.size(); i += kBytes, k += kDeep) {
    Lookahead::fetch(&ahead[i]);
    step(*k);
  }
  for (const int64_t* end = p.a_depth + p.depth; k != end; k += kDeep) step(*k);
}

/// The sums of up to kRows rows by kVectors vectors, which never leave the registers.
template <class T, int kRows, int kVectors>
struct Tile {
  template <class Elements>
  HWY_INLINE void multiply(const Product<T>& p, Lookahead& lookahead) {
    const T* a[kRows];
    SPOOL_UNROLL
    for (int i = 0; i < kRows; ++i) {
      a[i] = p.a + p.a_rows[row + std::min<int64_t>(i, rows - 1)];
      SPOOL_UNROLL
      for (int j = 0; j < kVectors; ++j) sums[i][j] = splat<T>(0);
    }
    const T* b = p.b + col;
    const int64_t b_stride = p.b_stride;
    for_each_depth<1, kRows * kVectors>(p, lookahead, [&](int64_t k) {
      Vec<T> b_row[kVectors];
      SPOOL_UNROLL
      for (int j = 0; j < kVectors; ++j) b_row[j] = load(b + j * kLanes<T>);
      SPOOL_UNROLL
      for (int i = 0; i < kRows; ++i) {
        const Vec<T> a_element = splat(a[i][k]);
        SPOOL_UNROLL
        for (int j = 0; j < kVectors; ++j) {
          sums[i][j] = Elements::multiply_add(a_element, b_row[j], sums[i][j]);
        }
      }
      b += b_stride;
    });
  }

  /// Writes the sums to C, by way of the epilogue.
  HWY_INLINE void finish(const Product<T>& p) {
    const int64_t last_lanes = p.cols - col - (kVectors - 1) * kLanes<T>;
    if (last_lanes >= kLanes<T>) return finish(p, AllLanes{});
    finish(p, last_lanes);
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

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
