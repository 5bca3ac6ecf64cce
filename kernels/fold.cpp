#include <cmath>
#include <limits>
#include <spool/kernels/fold.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/fold.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/streaming.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

template <Fold kFold, class T>
constexpr T identity() {
  using Limits = std::numeric_limits<T>;
  if (kFold == Fold::Min) return Limits::has_infinity ? Limits::infinity() : Limits::max();
  if (kFold == Fold::Max) return Limits::has_infinity ? -Limits::infinity() : Limits::min();
  return T(kFold == Fold::Prod ? 1 : 0);
}

template <Fold kFold, class V>
HWY_INLINE V combine(V a, V b) {
  if constexpr (kFold == Fold::Min || kFold == Fold::Max) {
    if constexpr (std::is_integral_v<V>) {
      return kFold == Fold::Min ? std::min(a, b) : std::max(a, b);
    } else {
      return kFold == Fold::Min ? min_or_nan(a, b) : max_or_nan(a, b);
    }
  } else {
    return kFold == Fold::Prod ? a * b : a + b;
  }
}

template <Fold kFold, class T, class Lanes>
HWY_INLINE Vec<T> term(const T* from, Lanes lanes) {
  const Vec<T> x = load(from, lanes);
  return kFold == Fold::SumOfSquares ? x * x : x;
}

// The fold of four vectors that lie `stride` apart.
template <Fold kFold, class T, class Lanes>
HWY_INLINE Vec<T> four_terms(const T* from, int64_t stride, Lanes lanes) {
  return combine<kFold>(
      combine<kFold>(term<kFold>(from, lanes), term<kFold>(from + stride, lanes)),
      combine<kFold>(term<kFold>(from + 2 * stride, lanes), term<kFold>(from + 3 * stride, lanes)));
}

template <Fold kFold, class T>
HWY_INLINE T fold_lanes(Vec<T> lanes) {
  if constexpr (kFold == Fold::Min || kFold == Fold::Max) {
    if (!hn::AllFalse(Tag<T>(), hn::IsNaN(lanes))) return std::numeric_limits<T>::quiet_NaN();
    return hn::GetLane(kFold == Fold::Min ? hn::MinOfLanes(Tag<T>(), lanes)
                                          : hn::MaxOfLanes(Tag<T>(), lanes));
  } else if constexpr (kFold == Fold::Prod) {
    T factors[kLanes<T>];
    store(lanes, factors);
    SPOOL_UNROLL
    for (int64_t half = kLanes<T> / 2; half > 0; half /= 2) {
      for (int64_t i = 0; i < half; ++i) factors[i] *= factors[half + i];
    }
    return factors[0];
  } else {
    return sum_of_lanes(lanes);
  }
}

template <Fold kFold, class T>
HWY_INLINE T fold_row(const T* from, int64_t count) {
  // Narrow vectors would make long chains, which gather rounding errors.
  constexpr int64_t kChain = 64 * kLanes<T>;
  const Vec<T> nothing = splat(identity<kFold, T>());
  Vec<T> total = nothing;
  int64_t i = 0;
  while (i + 4 * kLanes<T> <= count) {
    Vec<T> chain = nothing;
    for (const int64_t end = std::min(count, i + kChain); i + 4 * kLanes<T> <= end;
         i += 4 * kLanes<T>) {
      for (int64_t j = 0; j < 4 * kLanes<T>; j += 64 / sizeof(T)) fetch_beyond(from + i + j);
      chain = combine<kFold>(chain, four_terms<kFold>(from + i, kLanes<T>, AllLanes{}));
    }
    total = combine<kFold>(total, chain);
  }
  for_lanes<T>(count - i, [&](int64_t j, auto lanes) {
    total = combine<kFold>(total, first_lanes(term<kFold>(from + i + j, lanes), lanes, nothing));
  });
  return fold_lanes<kFold, T>(total);
}

// Memory is read in its own order, while the totals stay in the first-level cache.
template <Fold kFold, class T>
HWY_INLINE void fold_columns(T* to, const T* from, int64_t rows, int64_t cols, int64_t stride) {
  const Vec<T> nothing = splat(identity<kFold, T>());
  if (rows == 0) std::fill_n(to, cols, identity<kFold, T>());
  for (int64_t row = 0; row < rows;) {
    const bool four = row + 4 <= rows;
    for_lanes<T>(cols, [=](int64_t col, auto lanes) {
      const T* at = from + row * stride + col;
      const Vec<T> more = four ? four_terms<kFold>(at, stride, lanes) : term<kFold>(at, lanes);
      store(combine<kFold>(row == 0 ? nothing : load(to + col, lanes), more), to + col, lanes);
    });
    row += four ? 4 : 1;
  }
}

template <Fold kFold, class T>
void fold_block(void* out, const FoldBlock& block) {
  T* HWY_RESTRICT to = static_cast<T*>(out);
  const T* from = static_cast<const T*>(block.data);
  const int64_t cols = block.cols;
  if constexpr (std::is_floating_point_v<T>) {
    if (!block.each_row) return fold_columns<kFold>(to, from, block.rows, cols, block.row_stride);
    for (int64_t row = 0; row < block.rows; ++row)
      to[row] = fold_row<kFold>(from + row * block.row_stride, cols);
  } else {
    std::fill_n(to, block.each_row ? block.rows : cols, identity<kFold, T>());
    for (int64_t row = 0; row < block.rows; ++row) {
      const T* HWY_RESTRICT values = from + row * block.row_stride;
      if (block.each_row) {
        for (int64_t col = 0; col < cols; ++col) to[row] = combine<kFold>(to[row], values[col]);
      } else {
        for (int64_t col = 0; col < cols; ++col) to[col] = combine<kFold>(to[col], values[col]);
      }
    }
  }
}

// Masks and other bytes are widened only once a block is folded.
template <Fold kFold>
void fold_bytes(void* out, const FoldBlock& block) {
  using Total = std::conditional_t<kFold == Fold::Sum, std::uint32_t, uint8_t>;
  auto* to = static_cast<int64_t*>(out);
  const int64_t cols = block.cols;
  std::array<Total, kWidestBlock> totals;
  if (!block.each_row) std::fill_n(totals.begin(), cols, identity<kFold, Total>());
  for (int64_t row = 0; row < block.rows; ++row) {
    const uint8_t* HWY_RESTRICT values =
        static_cast<const uint8_t*>(block.data) + row * block.row_stride;
    if (block.each_row) {
      Total total = identity<kFold, Total>();
      for (int64_t col = 0; col < cols; ++col) total = combine<kFold, Total>(total, values[col]);
      to[row] = total;
    } else {
      for (int64_t col = 0; col < cols; ++col)
        totals[col] = combine<kFold, Total>(totals[col], values[col]);
    }
  }
  if (!block.each_row) std::copy_n(totals.begin(), cols, to);
}

template <Fold kFold>
BlockFolder block_folder_for(DType compute) {
  if constexpr (kFold == Fold::Sum || kFold == Fold::Min || kFold == Fold::Max) {
    if (compute <= DType::UInt8) return fold_bytes<kFold>;
  }
  if constexpr (kFold == Fold::Sum || kFold == Fold::Prod) {
    if (compute == DType::Complex64) return fold_block<kFold, Complex64>;
    if (compute == DType::Int64) return fold_block<kFold, std::uint64_t>;  // It may wrap around.
  } else if constexpr (kFold != Fold::SumOfSquares) {
    if (compute == DType::Int64) return fold_block<kFold, int64_t>;
  }
  return compute == DType::Float32 ? fold_block<kFold, float> : fold_block<kFold, double>;
}

constexpr int64_t kNowhere = std::numeric_limits<int64_t>::max();

template <class T>
HWY_INLINE int64_t search_row(const T* from, int64_t count, T wanted, int64_t start) {
  if constexpr (std::is_floating_point_v<T>) {
    for (int64_t i = 0; i < count; i += kLanes<T>) {
      const int64_t lanes = std::min(count - i, kLanes<T>);
      const Vec<T> x = lanes == kLanes<T> ? load(from + i) : load(from + i, lanes);
      const int64_t lane = hn::FindFirstTrue(Tag<T>(), hn::Or(x == splat(wanted), hn::IsNaN(x)));
      if (lane >= 0 && lane < lanes) return start + i + lane;
    }
    return kNowhere;
  } else {
    const int64_t i = std::find(from, from + count, wanted) - from;
    return i < count ? start + i : kNowhere;
  }
}

template <class T>
void search_block(int64_t* HWY_RESTRICT out, const FoldBlock& block, const void* wanted,
                  int64_t start) {
  const T* targets = static_cast<const T*>(wanted);
  const int64_t cols = block.cols;
  if (!block.each_row) std::fill_n(out, cols, kNowhere);
  for (int64_t row = block.rows - 1; row >= 0; --row) {  // Backwards, so that the first one stays.
    const T* values = static_cast<const T*>(block.data) + row * block.row_stride;
    if (block.each_row) {
      out[row] = search_row(values, cols, targets[row], start);
      continue;
    }
    for (int64_t col = 0; col < cols; ++col) {
      const bool equal = values[col] == targets[col];
      out[col] = equal || std::isnan(values[col]) ? start + row : out[col];
    }
  }
}

}  // namespace

BlockFolder block_folder(Fold fold, DType compute) {
  switch (fold) {
    case Fold::Sum: return block_folder_for<Fold::Sum>(compute);
    case Fold::Prod: return block_folder_for<Fold::Prod>(compute);
    case Fold::Min: return block_folder_for<Fold::Min>(compute);
    case Fold::Max: return block_folder_for<Fold::Max>(compute);
    default: return block_folder_for<Fold::SumOfSquares>(compute);
  }
}

BlockSearcher block_searcher(DType compute) {
  if (compute == DType::Int64) return search_block<int64_t>;
  return compute == DType::Float32 ? search_block<float> : search_block<double>;
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

BlockFolder block_folder(Fold fold, DType compute) {
  return SPOOL_DISPATCH(block_folder)(fold, compute);
}
BlockSearcher block_searcher(DType compute) { return SPOOL_DISPATCH(block_searcher)(compute); }

}  // namespace spool::kernels
#endif
