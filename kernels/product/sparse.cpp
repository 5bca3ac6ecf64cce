// Each row has its zeros in other places, so a tile is one row, and every multiplication takes a
// load from B. That keeps pace with the multipliers if a block of B fits the first-level cache.
// Sums are carried from block to block, so they round exactly as the plain kernel's do.

#include <bit>
#include <spool/core/internal/scratch.hpp>
#include <spool/kernels/product/sparse.hpp>
#include <utility>

#define HWY_TARGET_INCLUDE "spool/kernels/product/sparse.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/tile.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE::sparse {
namespace {

// One bit for each element of a row of A, within a block.
using Bits = std::uint64_t;

constexpr int64_t kBlockDepth = 64;
constexpr int kMinVectors = 4;  // A narrower tile would mostly wait for its own sums.
constexpr int kMaxVectors = 8;
constexpr int64_t kWidth = kLanes<float>;

// How many of the first `most` offsets count up by one.
HWY_INLINE int64_t run_length(const int64_t* offsets, int64_t most) {
  int64_t length = 1;
  while (length < most && offsets[length] == offsets[0] + length) ++length;
  return length;
}

HWY_INLINE Bits nonzeros_in(const float* row, int64_t count) {
  Bits found = 0;
  const auto add = [&](int64_t k, auto lanes) {
    Bits bits = 0;
    hn::StoreMaskBits(Tag<float>(), hn::Not(load(row + k, lanes) == splat(0.0F)),
                      reinterpret_cast<std::uint8_t*>(&bits));
    found |= bits << k;
  };
  // A constant count unrolls.
  count == kBlockDepth ? for_lanes<float>(kBlockDepth, add) : for_lanes<float>(count, add);
  return found;
}

// A copy of neighbouring rows of an A whose columns are contiguous. It spares the inner loop the
// load from the table of offsets.
struct Columns {
  HWY_INLINE void read(const Product<float>& p, const float* a, int64_t rows) {
    std::uint32_t halves[2][kWidth];
    for (int64_t half = 0; half < 2; ++half) {
      auto found = splat<std::uint32_t>(0);
      auto bit = splat<std::uint32_t>(1);
      for (int64_t k = 32 * half; k < std::min(32 * (half + 1), p.depth); ++k, bit = bit + bit) {
        const Vec<float> column = load(a + p.a_depth[k], rows);
        store(column, values + k * kWidth);
        const auto is_zero = hn::RebindMask(Tag<std::uint32_t>(), column == splat(0.0F));
        found = hn::Or(found, hn::IfThenZeroElse(is_zero, bit));
      }
      store(found, halves[half]);
    }
    for (int64_t i = 0; i < kWidth; ++i) nonzeros[i] = halves[0][i] | Bits{halves[1][i]} << 32U;
  }

  alignas(64) float values[kBlockDepth * kWidth];
  Bits nonzeros[kWidth];
};

// What a block needs besides its part of the product.
struct Stage {
  float* packed_b;
  float* sums;  // Of each row, over the blocks before.
  bool is_first, is_last, by_columns;
};

// A product no deeper than a block, and kVectors wide.
template <int kVectors>
class Block {
 public:
  HWY_INLINE Block(const Product<float>& product, const Stage& stage) : p_(product), stage_(stage) {
    // Zero times infinity is NaN, so a block of B that is not finite has nothing skipped.
    Vec<float> zero_times_b = splat(0.0F);
    for (int64_t k = 0; k < p_.depth; ++k) {
      SPOOL_UNROLL
      for (int j = 0; j < kVectors; ++j) {
        const float* from = p_.b + k * p_.b_stride + j * kWidth;
        const Vec<float> b = j + 1 < kVectors ? load(from) : load(from, p_.cols - j * kWidth);
        store(b, stage.packed_b + (k * kVectors + j) * kWidth);
        zero_times_b = hn::Or(zero_times_b, b * splat(0.0F));
      }
    }
    if (!hn::AllFalse(Tag<float>(), hn::IsNaN(zero_times_b))) {
      never_skipped_ = ~Bits{0} >> (kBlockDepth - p_.depth);
    }
  }

  HWY_INLINE void multiply_contiguous_rows() const {
    const auto at = [&](int64_t row) {
      return p_.a + p_.a_depth[0] + p_.a_rows[std::min(row, p_.rows - 1)];
    };
    // A row ahead, so that the end of its loop is known long before the loop gets there.
    Bits next = nonzeros_in(at(0), p_.depth);
    for (int64_t row = 0; row < p_.rows; ++row) {
      multiply_row(row, at(row), 1, std::exchange(next, nonzeros_in(at(row + 1), p_.depth)));
    }
  }

  HWY_INLINE void multiply_contiguous_columns() const {
    Columns columns;
    for (int64_t first = 0, rows = 0; first < p_.rows; first += rows) {
      rows = run_length(p_.a_rows + first, std::min(kWidth, p_.rows - first));
      columns.read(p_, p_.a + p_.a_rows[first], rows);
      for (int64_t i = 0; i < rows; ++i) {
        multiply_row(first + i, columns.values + i, kWidth, columns.nonzeros[i]);
      }
    }
  }

 private:
  HWY_INLINE void multiply_row(int64_t row, const float* a, int64_t stride, Bits nonzeros) const {
    Tile<float, 1, kVectors> tile{row, 1, 0};
    float* const carried = stage_.sums + row * kVectors * kWidth;
    if (!stage_.is_first) {
      SPOOL_UNROLL
      for (int j = 0; j < kVectors; ++j) tile.sums[0][j] = load(carried + j * kWidth);
    }
    for (Bits left = nonzeros | never_skipped_; left != 0; left &= left - 1) {
      const int64_t k = std::countr_zero(left);
      const Vec<float> element = splat(a[k * stride]);
      const float* b = stage_.packed_b + k * kVectors * kWidth;
      SPOOL_UNROLL
      for (int j = 0; j < kVectors; ++j) {
        tile.sums[0][j] = hn::MulAdd(element, load(b + j * kWidth), tile.sums[0][j]);
      }
    }
    if (stage_.is_last) {
      tile.finish(p_);
    } else {
      SPOOL_UNROLL
      for (int j = 0; j < kVectors; ++j) store(tile.sums[0][j], carried + j * kWidth);
    }
    // The loop above has no load to spare for this.
    const Lookahead::Bytes ahead = lookahead_.take(sizeof(tile.sums));
    for (std::size_t i = 0; i < ahead.size(); i += 64) Lookahead::fetch(&ahead[i]);
  }

  const Product<float> p_;
  const Stage stage_;
  Lookahead& lookahead_ = Lookahead::of_this_thread();
  Bits never_skipped_ = 0;
};

template <int kVectors = kMaxVectors>
HWY_NOINLINE HWY_FLATTEN void multiply_block(const Product<float>& p, const Stage& stage) {
  if constexpr (kVectors > kMinVectors) {
    if (p.cols <= (kVectors - 1) * kWidth) return multiply_block<kVectors - 1>(p, stage);
  }
  const Block<kVectors> block(p, stage);
  stage.by_columns ? block.multiply_contiguous_columns() : block.multiply_contiguous_rows();
}

void multiply_panel(const Product<float>& panel) {
  const Scratch<float> packed_b(kBlockDepth * kMaxVectors * kWidth);
  const Scratch<float> sums(panel.rows * kMaxVectors * kWidth);
  const int64_t column_run = run_length(panel.a_rows, std::min(kBlockDepth, panel.rows));
  Product<float> block = panel;
  for (int64_t k = 0; k < panel.depth; k += block.depth) {
    const int64_t most = std::min(kBlockDepth, panel.depth - k);
    const int64_t row_run = run_length(panel.a_depth + k, most);
    const bool by_columns = row_run < std::min(most, column_run);
    block.depth = by_columns ? most : row_run;
    block.a_depth = panel.a_depth + k;
    block.b = panel.b + k * panel.b_stride;
    multiply_block(
        block, {packed_b.data(), sums.data(), k == 0, k + block.depth == panel.depth, by_columns});
  }
}

void multiply(const Product<float>& whole) {
  const MicroKernel<float> plain = MicroKernel<float>::current();
  if (std::min(whole.rows, whole.depth) < 16) return plain.multiply(whole);
  Product<float> panel = whole;
  for (int64_t col = 0; col < whole.cols; col += panel.cols) {
    panel.b = whole.b + col;
    panel.c = whole.c + col;
    if (whole.epilogue.bias != nullptr) panel.epilogue.bias = whole.epilogue.bias + col;
    panel.cols = std::min(kMaxVectors * kWidth, whole.cols - col);
    // The plain kernel sums a last panel of one vector in an order of its own.
    const int64_t rest = panel.cols % plain.panel_width;
    if (rest <= kWidth && rest < panel.cols) panel.cols -= rest;
    panel.cols > (kMinVectors - 1) * kWidth ? multiply_panel(panel) : plain.multiply(panel);
  }
}

}  // namespace

MicroKernel<float> kernel() { return {kWidth, kMaxVectors * kWidth, &multiply, true}; }

}  // namespace spool::kernels::HWY_NAMESPACE::sparse
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {
namespace {

bool skipping_pays_off(const float* a, const IndexSpace& rows, const IndexSpace& depth,
                       int64_t cols) {
  constexpr int64_t kSamples = 64;
  constexpr int64_t kFewest = 32;  // Rows that repay packing B, and depth that repays a tile.
  if (rows.size() < kFewest || depth.size() < kFewest) return false;
  if (rows.contiguous_run() < 16 && depth.contiguous_run() < kFewest) return false;
  const int64_t vectors = cols / MicroKernel<float>::current().lanes;
  if (vectors < 4 || rows.size() * depth.size() * vectors < 1024 * kSamples) return false;
  // A narrow tile takes more zeros to gain.
  const int64_t most = vectors < 7 ? kSamples * 3 / 8 : kSamples * 5 / 8;
  int64_t nonzeros = 0;
  for (int64_t i = 0; i < kSamples; ++i) {
    if (i == 12 && nonzeros == i) return false;  // Most products have no zeros at all.
    // Steps of a large prime fall on every channel and every part of an image alike.
    const int64_t place = i * 2654435761 % (rows.size() * depth.size());
    if (a[rows.offset(place / depth.size()) + depth.offset(place % depth.size())] != 0) ++nonzeros;
  }
  return nonzeros <= most;
}

}  // namespace

template <class T>
MicroKernel<T> kernel_for_values(const T* a, const IndexSpace& rows, const IndexSpace& depth,
                                 int64_t cols) {
  if constexpr (std::is_same_v<T, float>) {
    if (skipping_pays_off(a, rows, depth, cols)) return SPOOL_DISPATCH(sparse::kernel)();
  }
  return MicroKernel<T>::current();
}

template MicroKernel<float> kernel_for_values(const float*, const IndexSpace&, const IndexSpace&,
                                              int64_t);
template MicroKernel<double> kernel_for_values(const double*, const IndexSpace&, const IndexSpace&,
                                               int64_t);

}  // namespace spool::kernels
#endif
