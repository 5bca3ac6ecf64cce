// Passes over a batch of images that treat each channel on its own, in either layout.
#if defined(SPOOL_SIMD_PER_CHANNEL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPOOL_SIMD_PER_CHANNEL
#undef SPOOL_SIMD_PER_CHANNEL
#else
#define SPOOL_SIMD_PER_CHANNEL
#endif

#include <memory>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/small_vector.hpp>
#include <spool/kernels/norm/batch_norm.hpp>
#include <spool/kernels/reduce.hpp>
#include <spool/kernels/simd/vec.hpp>
#include <spool/kernels/workspace.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {

template <class V>
struct Pair {
  V first, second;
};

/// Sees either layout as matrices in which every column belongs to one channel, and has per-channel
/// numbers spelled out per column. From there on the layout no longer matters. Mostly there is one
/// matrix, whose row is [repeats, channels, inner]. But a large row-major plane is a matrix of its
/// own, one vector wide.
///
/// A pass gives `at_column(column, lanes)`, which loads the numbers for one vector of columns and
/// returns the function of an element's offset to run on a few rows there.
template <class T>
class Columns {
 public:
  explicit Columns(const Array& x) : channels_(x.size(1)) {
    if (x.numel() == 0) return;
    if (!x.has_strides(channels_last_strides(x.shape()))) {
      inner_ = x.numel() / x.size(0) / channels_;
    }
    rows_ = x.numel() / (channels_ * inner_);
    if (inner_ >= kRowsAtOnce * kLanes<T> && (cols() > kLongestRow || rows_ < kFewestRows)) {
      plane_ = std::exchange(inner_, kLanes<T>);
      bands_ = rows_ * ceil_div(plane_, kSegment);
      return;
    }
    for (; cols() < kStrip && cols() % kLanes<T> != 0 && rows_ % 2 == 0; rows_ /= 2) repeats_ *= 2;
    // Long enough to be worth a task, and short enough to sum accurately.
    const int64_t worthwhile = grain_for(std::min(cols(), kStrip));
    block_rows_ = round_up(std::min<int64_t>(std::max(worthwhile, rows_ / 64), 4096), kRowsAtOnce);
    bands_ = ceil_div(rows_, block_rows_);
  }

  // The result lives as long as this does.
  const T* spell_out(const PerChannel& values) {
    spelled_.push_back(std::make_unique_for_overwrite<T[]>(cols()));
    T* const row = spelled_[spelled_.size() - 1].get();
    for (T* next = row; next < row + cols(); next += channels_ * inner_) {
      if (inner_ == 1) {
        std::copy_n(values.data(), channels_, next);
        continue;
      }
      for (int64_t c = 0; c < channels_; ++c) std::fill_n(next + c * inner_, inner_, values[c]);
    }
    return row;
  }

  template <class AtColumn>
  void for_each(AtColumn at_column) const {
    for_each_block([&](const Block block) { block.in_order(at_column); });
  }

  // Each channel's sums of a and of a * b, where the function gives the Pair of a and b.
  template <class AtColumn>
  ChannelSums sum(AtColumn at_column) const {
    Workspace workspace;
    const Array partials =
        workspace.empty({bands_, 2, repeats_, channels_, plane_ > 0 ? 1 : inner_}, dtype_of<T>);
    const int64_t half = partials.stride(1);
    // `firsts` and `seconds` start at the block's first column.
    const auto add = [&](const Block& block, T* firsts, T* seconds) {
      std::fill_n(firsts, block.width, 0);
      std::fill_n(seconds, block.width, 0);
      block.for_each([=, start = block.col](int64_t col, auto lanes, const auto& for_rows) {
        Vec<T> first = splat<T>(0);
        Vec<T> second = splat<T>(0);
        for_rows([&, terms = at_column(col, lanes)](int64_t i) {
          const auto [a, b] = terms(i);
          first = first + a;
          second = hn::MulAdd(a, b, second);
        });
        store(first + load(firsts + col - start, lanes), firsts + col - start, lanes);
        store(second + load(seconds + col - start, lanes), seconds + col - start, lanes);
      });
    };
    for_each_block([&](const Block block) {
      T* const band = partials.data<T>() + block.band * 2 * half;
      if (plane_ == 0) return add(block, band + block.col, band + half + block.col);
      T lanes[2][kLanes<T>] = {};
      add(block, lanes[0], lanes[1]);
      for (int i = 0; i < 2; ++i) {
        T& total = band[i * half + block.col / inner_];
        total = (block.opens_band ? 0 : total) + sum_of_lanes(load(lanes[i]));
      }
    });
    const bool are_few = is_inside_piece() || partials.numel() <= 4096;
    return by_channel(are_few ? partials : reduce(Fold::Sum, partials, {0, 2, 4}));
  }

 private:
  static constexpr int64_t kStrip = 256;
  static constexpr int64_t kLongestRow = 16384;  // That is quick to spell out.
  static constexpr int64_t kFewestRows = 32;     // That repay it.
  static constexpr int64_t kSegment = 32768;     // Of a plane.
  static constexpr int64_t kRowsAtOnce = 8;

  // Part of a matrix. The blocks of one band have their sums added up together.
  struct Block {
    int64_t first, rows, step, col, width, band;
    bool opens_band = true;

    // Strictly in the order of memory, which streams half as fast again as several rows at a time.
    template <class AtColumn>
    HWY_FLATTEN void in_order(const AtColumn at_column) const {
      const Block block = *this;  // Or the stores below might change it.
      if (width <= kLanes<T>) {
        return for_lanes<T>(width, [&](int64_t /*i*/, auto lanes) {
          const auto at_element = at_column(block.col, lanes);
          for (int64_t row = 0; row < block.rows; ++row) at_element(block.first + row * block.step);
        });
      }
      for (int64_t row = 0; row < block.rows; ++row) {
        for_lanes<T>(block.width, [&](int64_t i, auto lanes) {
          at_column(block.col + i, lanes)(block.first + row * block.step + i);
        });
      }
    }

    // Calls `visit(column, lanes, for_rows)` on a few rows at a time, whose sums stay in registers.
    template <class Visit>
    HWY_FLATTEN void for_each(const Visit visit) const {
      const int64_t at_once = step <= kLanes<T> ? 4 * kRowsAtOnce : kRowsAtOnce;
      for (int64_t row = 0; row < rows; row += at_once) {
        const int64_t count = std::min(at_once, rows - row);
        for_lanes<T>(width, [&](int64_t i, auto lanes) {
          visit(col + i, lanes, [&](const auto& at_element) {
            for (int64_t r = 0; r < count; ++r) at_element(first + (row + r) * step + i);
          });
        });
      }
    }
  };

  int64_t cols() const { return repeats_ * channels_ * inner_; }

  void for_each_block(FunctionRef<void(Block)> visit) const {
    const int64_t width = plane_ > 0 ? inner_ : kStrip;
    const int64_t strips = ceil_div(cols(), width);
    const int64_t cost = plane_ > 0 ? std::min(plane_, kSegment)
                                    : std::min(rows_, block_rows_) * std::min(cols(), kStrip);
    parallel_evenly(bands_ * strips, cost, [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t band = task / strips;
        if (plane_ > 0) {
          visit_plane(band, task % strips, visit);
          continue;
        }
        const int64_t row = band * block_rows_;
        const int64_t col = task % strips * kStrip;
        visit({row * cols() + col, std::min(block_rows_, rows_ - row), cols(), col,
               std::min(kStrip, cols() - col), band});
      }
    });
  }

  // A band is one segment of each of an image's planes.
  void visit_plane(int64_t band, int64_t channel, FunctionRef<void(Block)> visit) const {
    const int64_t segments = bands_ / rows_;
    const int64_t start = band % segments * kSegment;
    const int64_t length = std::min(kSegment, plane_ - start);
    const int64_t rest = length % inner_;
    const int64_t first = (band / segments * channels_ + channel) * plane_ + start;
    visit({first, length / inner_, inner_, channel * inner_, inner_, band});
    if (rest > 0) visit({first + length - rest, 1, 0, channel * inner_, rest, band, false});
  }

  // From a row-major [blocks, 2, repeats, channels, inner].
  ChannelSums by_channel(const Array& partials) const {
    ChannelSums sums(channels_);
    const int64_t inner = partials.size(4);
    const T* next = partials.data<T>();
    for (int64_t half = 0; half < 2 * partials.size(0); ++half) {
      double* const totals = (half % 2 == 0 ? sums.plain : sums.centered).data();
      for (int64_t repeat = 0; repeat < partials.size(2); ++repeat, next += channels_ * inner) {
        for (int64_t i = 0; i < inner; ++i) {
          for (int64_t c = 0; c < channels_; ++c) totals[c] += next[c * inner + i];
        }
      }
    }
    return sums;
  }

  int64_t channels_;
  int64_t rows_ = 0;
  int64_t repeats_ = 1;
  int64_t inner_ = 1;
  int64_t plane_ = 0;  // If planes are matrices, their size. Rows then count images.
  int64_t block_rows_ = 1;
  int64_t bands_ = 0;
  SmallVector<std::unique_ptr<T[]>, 5> spelled_;
};

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
