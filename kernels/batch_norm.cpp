#include <cmath>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/batch_norm.hpp>
#include <spool/kernels/reduce.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/batch_norm.cpp"
#include <spool/kernels/simd/each_target.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

// Sees either layout as a matrix in which every column belongs to one channel: a row is
// [repeats, channels, inner]. Per-channel numbers are spelled out per column, and from there on the
// layout no longer matters.
template <class T>
class Columns {
 public:
  explicit Columns(const Array& x) : channels_(x.size(1)) {
    if (x.numel() == 0) return;
    if (!x.has_strides(channels_last_strides(x.shape())))
      inner_ = x.numel() / x.size(0) / channels_;
    rows_ = x.numel() / (channels_ * inner_);
    for (; cols() < kStrip / 2 && rows_ % 2 == 0; rows_ /= 2) repeats_ *= 2;
  }

  std::vector<T> spell_out(const PerChannel& values) const {
    std::vector<T> row(cols());
    T* next = row.data();
    for (int64_t repeat = 0; repeat < repeats_; ++repeat) {
      for (const double value : values) next = std::fill_n(next, inner_, static_cast<T>(value));
    }
    return row;
  }

  // Calls `visit(element, column, lanes)` for every vector of the matrix.
  template <class Visit>
  void for_each(Visit visit) const {
    for_each_block([&](int64_t row, int64_t rows, int64_t col, int64_t width) {
      const Visit local = visit;
      for (int64_t first = row * cols(), step = cols(); rows > 0; --rows, first += step) {
        for_lanes<T>(width, [&](int64_t i, auto lanes) { local(first + col + i, col + i, lanes); });
      }
    });
  }

  // Each channel's sums of the two terms that `terms(element, column, lanes)` gives.
  template <class Terms>
  ChannelSums sum(Terms terms) const {
    const int64_t step = cols();
    const Array partials = Array::empty({ceil_div(rows_, kBlockRows), 2, step}, dtype_of<T>);
    for_each_block([&](int64_t row, int64_t rows, int64_t col, int64_t width) {
      T* first_sums = partials.data<T>() + row / kBlockRows * 2 * step;
      T* second_sums = first_sums + step;
      // A few rows at a time, so that memory is read in order and the sums are seldom stored.
      for (int64_t done = 0; done < rows; done += 8) {
        for_lanes<T>(width, [&](int64_t i, auto lanes) {
          const int64_t c = col + i;
          Vec<T> first = done == 0 ? splat<T>(0) : load(first_sums + c, lanes);
          Vec<T> second = done == 0 ? splat<T>(0) : load(second_sums + c, lanes);
          for (int64_t r = row + done; r < row + std::min(rows, done + 8); ++r) {
            const auto [plain, factor] = terms(r * step + c, c, lanes);
            first = first + plain;
            second = hn::MulAdd(plain, factor, second);
          }
          store(first, first_sums + c, lanes);
          store(second, second_sums + c, lanes);
        });
      }
    });
    const Array totals = reduce(
        Fold::Sum, partials.view(by_channel(partials.size(0)), contiguous_strides(by_channel(1))),
        {0, 2, 4});
    const T* values = totals.data<T>();
    return {{values, values + channels_}, {values + channels_, values + 2 * channels_}};
  }

 private:
  static constexpr int64_t kStrip = 512;
  static constexpr int64_t kBlockRows = 64;

  int64_t cols() const { return repeats_ * channels_ * inner_; }
  Shape by_channel(int64_t blocks) const { return {blocks, 2, repeats_, channels_, inner_}; }

  template <class Visit>
  void for_each_block(const Visit& visit) const {
    const int64_t strips = ceil_div(cols(), kStrip);
    const int64_t cost = std::min(rows_, kBlockRows) * std::min(cols(), kStrip);
    parallel_for(
        ceil_div(rows_, kBlockRows) * strips, grain_for(cost), [&](int64_t begin, int64_t end) {
          for (int64_t block = begin; block < end; ++block) {
            const int64_t row = block / strips * kBlockRows;
            const int64_t col = block % strips * kStrip;
            visit(row, std::min(kBlockRows, rows_ - row), col, std::min(kStrip, cols() - col));
          }
        });
  }

  int64_t channels_;
  int64_t rows_ = 0;
  int64_t repeats_ = 1;
  int64_t inner_ = 1;
};

// A load from an array that is read in order and is too large for the cache. The hardware's own
// prefetching does not run far enough ahead of these loops.
template <class T>
HWY_INLINE Vec<T> load_ahead(const T* from, auto lanes) {
  // An integer, since the address may lie past the end of the array.
  const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(from) + 8192;
  __builtin_prefetch(reinterpret_cast<const void*>(ahead));  // NOLINT(performance-no-int-to-ptr)
  return load(from, lanes);
}

template <class V>
struct Pair {
  V first, second;
};

// A ChannelAffine by column, applied to x.
template <class T>
class Affine {
 public:
  Affine(const Columns<T>& columns, const Array& x, const ChannelAffine& affine)
      : center_(columns.spell_out(affine.center)),
        scale_(columns.spell_out(affine.scale)),
        shift_(columns.spell_out(affine.shift)),
        view{x.data<T>(), center_.data(), scale_.data(), shift_.data(), affine.relu} {}

 private:
  std::vector<T> center_, scale_, shift_;

 public:
  // Plain pointers, which a loop can keep in registers.
  struct View {
    const T *x, *center, *scale, *shift;
    bool relu;

    Vec<T> centered(int64_t i, int64_t c, auto lanes) const {
      return load_ahead(x + i, lanes) - load(center + c, lanes);
    }
    Vec<T> output(Vec<T> centered, int64_t c, auto lanes) const {
      return hn::MulAdd(centered, load(scale + c, lanes), load(shift + c, lanes));
    }
    // Recomputing the output tells where the ReLU was shut, so backward need not read it.
    Vec<T> before_relu(Vec<T> grad, Vec<T> centered, int64_t c, auto lanes) const {
      return relu ? hn::IfThenZeroElse(output(centered, c, lanes) <= splat<T>(0), grad) : grad;
    }
  } view;
};

}  // namespace

// The sums of x - center and of its square.
template <class T>
ChannelSums deviation_sums(const Array& x, const PerChannel& center) {
  const Columns<T> columns(x);
  const std::vector<T> centers = columns.spell_out(center);
  return columns.sum([from = x.data<T>(), at = centers.data()](int64_t i, int64_t c, auto lanes) {
    const Vec<T> deviation = load_ahead(from + i, lanes) - load(at + c, lanes);
    return Pair<Vec<T>>{deviation, deviation};
  });
}

template <class T>
void normalize_channels(const Array& y, const Array& x, const ChannelAffine& affine) {
  const Columns<T> columns(x);
  const Affine<T> by_column(columns, x, affine);
  columns.for_each([f = by_column.view, to = y.data<T>()](int64_t i, int64_t c, auto lanes) {
    const Vec<T> value = f.output(f.centered(i, c, lanes), c, lanes);
    store(f.relu ? rectified(value) : value, to + i, lanes);
  });
}

template <class T>
ChannelSums channel_gradient_sums(const Array& grad_y, const Array& x,
                                  const ChannelAffine& affine) {
  const Columns<T> columns(x);
  const Affine<T> by_column(columns, x, affine);
  return columns.sum([f = by_column.view, from = grad_y.data<T>()](int64_t i, int64_t c,
                                                                   auto lanes) {
    const Vec<T> centered = f.centered(i, c, lanes);
    return Pair<Vec<T>>{f.before_relu(load_ahead(from + i, lanes), centered, c, lanes), centered};
  });
}

template <class T>
void normalize_channels_backward(const Array& grad_x, const Array& grad_y, const Array& x,
                                 const ChannelAffine& affine, const PerChannel& offset,
                                 const PerChannel& slope) {
  const Columns<T> columns(x);
  const Affine<T> by_column(columns, x, affine);
  const std::vector<T> offsets = columns.spell_out(offset);
  const std::vector<T> slopes = columns.spell_out(slope);
  columns.for_each([f = by_column.view, from = grad_y.data<T>(), to = grad_x.data<T>(),
                    offset = offsets.data(),
                    slope = slopes.data()](int64_t i, int64_t c, auto lanes) {
    const Vec<T> centered = f.centered(i, c, lanes);
    const Vec<T> grad = f.before_relu(load_ahead(from + i, lanes), centered, c, lanes);
    const Vec<T> rest =
        hn::NegMulAdd(centered, load(slope + c, lanes), grad - load(offset + c, lanes));
    store(rest * load(f.scale + c, lanes), to + i, lanes);
  });
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

// One pass gives both moments, but loses digits when the mean dwarfs the spread. Only then does a
// second pass, about the mean from the first, follow.
ChannelMoments channel_moments(const Array& x) {
  const int64_t channels = x.size(1);
  const auto count = static_cast<double>(x.shape().erased(1).product());
  ChannelMoments moments{PerChannel(channels), PerChannel(channels)};
  for (int pass = 0; pass < 2 && count > 0; ++pass) {
    const ChannelSums sums = SPOOL_DISPATCH_REAL(x.dtype(), deviation_sums)(x, moments.mean);
    bool accurate = true;
    for (int64_t c = 0; c < channels; ++c) {
      const double shift = sums.plain[c] / count;
      const double center =
          x.dtype() == DType::Float32 ? static_cast<float>(moments.mean[c]) : moments.mean[c];
      moments.mean[c] = center + shift;
      moments.variance[c] = std::max(sums.centered[c] / count - shift * shift, 0.0);
      accurate = accurate && shift * shift <= 16 * moments.variance[c] &&
                 std::isfinite(moments.variance[c]);
    }
    if (accurate) break;
  }
  return moments;
}

void normalize_channels(const Array& y, const Array& x, const ChannelAffine& affine) {
  SPOOL_DISPATCH_REAL(x.dtype(), normalize_channels)(y, x, affine);
}

ChannelSums channel_gradient_sums(const Array& grad_y, const Array& x,
                                  const ChannelAffine& affine) {
  return SPOOL_DISPATCH_REAL(x.dtype(), channel_gradient_sums)(grad_y, x, affine);
}

void normalize_channels_backward(const Array& grad_x, const Array& grad_y, const Array& x,
                                 const ChannelAffine& affine, const PerChannel& offset,
                                 const PerChannel& slope) {
  SPOOL_DISPATCH_REAL(x.dtype(), normalize_channels_backward)(grad_x, grad_y, x, affine, offset,
                                                              slope);
}

}  // namespace spool::kernels
#endif
