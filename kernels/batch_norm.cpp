#include <cmath>
#include <memory>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/small_vector.hpp>
#include <spool/kernels/batch_norm.hpp>
#include <spool/kernels/reduce.hpp>
#include <spool/kernels/workspace.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/batch_norm.cpp"
#include <spool/kernels/simd/each_target.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

template <class V>
struct Pair {
  V first, second;
};

// Sees either layout as a matrix in which every column belongs to one channel: a row is
// [repeats, channels, inner]. Per-channel numbers are spelled out per column, and from there on the
// layout no longer matters.
//
// A pass gives `at_column(column, lanes)`, which loads the numbers for one vector of columns and
// returns the function of an element's offset to run on a few rows there.
template <class T>
class Columns {
 public:
  explicit Columns(const Array& x) : channels_(x.size(1)) {
    if (x.numel() == 0) return;
    if (!x.has_strides(channels_last_strides(x.shape()))) {
      inner_ = x.numel() / x.size(0) / channels_;
    }
    rows_ = x.numel() / (channels_ * inner_);
    for (; cols() < kStrip && cols() % kLanes<T> != 0 && rows_ % 2 == 0; rows_ /= 2) repeats_ *= 2;
    // Long enough to be worth a task, and short enough to sum accurately.
    const int64_t worthwhile = grain_for(std::min(cols(), kStrip));
    block_rows_ = round_up(std::min<int64_t>(std::max(worthwhile, rows_ / 64), 4096), kRowsAtOnce);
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
    for_each_block([&](int64_t row, int64_t end, int64_t col, int64_t width) {
      const AtColumn local = at_column;
      for (const int64_t step = cols(); row < end; row += kRowsAtOnce) {
        const int64_t rows = std::min(kRowsAtOnce, end - row);
        for_lanes<T>(width, [&](int64_t i, auto lanes) {
          const auto visit = local(col + i, lanes);
          for (int64_t r = 0; r < rows; ++r) visit((row + r) * step + col + i);
        });
      }
    });
  }

  // Each channel's sums of a and of a * b, where the function gives the Pair of a and b.
  template <class AtColumn>
  ChannelSums sum(AtColumn at_column) const {
    Workspace workspace;
    const Array partials = workspace.empty(
        {ceil_div(rows_, block_rows_), 2, repeats_, channels_, inner_}, dtype_of<T>);
    for_each_block([&](int64_t row, int64_t end, int64_t col, int64_t width) {
      const AtColumn local = at_column;
      const int64_t step = cols();
      T* const firsts = partials.data<T>() + row / block_rows_ * 2 * step + col;
      T* const seconds = firsts + step;
      std::fill_n(firsts, width, 0);
      std::fill_n(seconds, width, 0);
      for (; row < end; row += kRowsAtOnce) {
        const int64_t rows = std::min(kRowsAtOnce, end - row);
        for_lanes<T>(width, [&](int64_t i, auto lanes) {
          const auto terms = local(col + i, lanes);
          Vec<T> first = splat<T>(0);
          Vec<T> second = splat<T>(0);
          for (int64_t r = 0; r < rows; ++r) {
            const auto [a, b] = terms((row + r) * step + col + i);
            first = first + a;
            second = hn::MulAdd(a, b, second);
          }
          store(first + load(firsts + i, lanes), firsts + i, lanes);
          store(second + load(seconds + i, lanes), seconds + i, lanes);
        });
      }
    });
    return by_channel(is_inside_piece() ? partials : reduce(Fold::Sum, partials, {0, 2, 4}));
  }

 private:
  static constexpr int64_t kStrip = 256;
  static constexpr int64_t kRowsAtOnce = 8;

  int64_t cols() const { return repeats_ * channels_ * inner_; }

  template <class Visit>
  void for_each_block(const Visit& visit) const {
    const int64_t strips = ceil_div(cols(), kStrip);
    const int64_t cost = std::min(rows_, block_rows_) * std::min(cols(), kStrip);
    parallel_for(
        ceil_div(rows_, block_rows_) * strips, grain_for(cost), [&](int64_t begin, int64_t end) {
          for (int64_t block = begin; block < end; ++block) {
            const int64_t row = block / strips * block_rows_;
            const int64_t col = block % strips * kStrip;
            visit(row, std::min(row + block_rows_, rows_), col, std::min(kStrip, cols() - col));
          }
        });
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
  int64_t block_rows_ = 1;
  SmallVector<std::unique_ptr<T[]>, 5> spelled_;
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

// A ChannelAffine, for one vector of columns.
template <class V>
struct Affine {
  V center, scale, shift;
  bool relu;

  V output(V centered) const { return hn::MulAdd(centered, scale, shift); }
  // Recomputing the output tells where the ReLU was shut, so backward need not read it.
  V before_relu(V grad, V centered) const {
    return relu ? hn::IfThenZeroElse(output(centered) <= constant<V>(0), grad) : grad;
  }
};

template <class T>
struct AffineByColumn {
  AffineByColumn(Columns<T>& columns, const ChannelAffine& affine)
      : center(columns.spell_out(affine.center)),
        scale(columns.spell_out(affine.scale)),
        shift(columns.spell_out(affine.shift)),
        relu(affine.relu) {}

  Affine<Vec<T>> at(int64_t c, auto lanes) const {
    return {load(center + c, lanes), load(scale + c, lanes), load(shift + c, lanes), relu};
  }

  const T *center, *scale, *shift;
  bool relu;
};

}  // namespace

// The sums of x - center and of its square.
template <class T>
ChannelSums deviation_sums(const Array& x, const PerChannel& center) {
  Columns<T> columns(x);
  return columns.sum([x = x.data<T>(), centers = columns.spell_out(center)](int64_t c, auto lanes) {
    return [=, center = load(centers + c, lanes)](int64_t i) {
      const Vec<T> deviation = load_ahead(x + i, lanes) - center;
      return Pair<Vec<T>>{deviation, deviation};
    };
  });
}

template <class T>
void normalize_channels(const Array& y, const Array& x, const ChannelAffine& affine,
                        const Array& addend) {
  Columns<T> columns(x);
  columns.for_each([affines = AffineByColumn<T>(columns, affine), x = x.data<T>(), y = y.data<T>(),
                    addend = addend.data<T>()](int64_t c, auto lanes) {
    return [=, f = affines.at(c, lanes)](int64_t i) {
      Vec<T> value = f.output(load_ahead(x + i, lanes) - f.center);
      if (addend != nullptr) value = value + load_ahead(addend + i, lanes);
      store(f.relu ? rectified(value) : value, y + i, lanes);
    };
  });
}

template <class T>
ChannelSums channel_gradient_sums(const Array& grad_y, const Array& x,
                                  const ChannelAffine& affine) {
  Columns<T> columns(x);
  return columns.sum([affines = AffineByColumn<T>(columns, affine), x = x.data<T>(),
                      grad_y = grad_y.data<T>()](int64_t c, auto lanes) {
    return [=, f = affines.at(c, lanes)](int64_t i) {
      const Vec<T> centered = load_ahead(x + i, lanes) - f.center;
      return Pair<Vec<T>>{f.before_relu(load_ahead(grad_y + i, lanes), centered), centered};
    };
  });
}

template <class T>
void normalize_channels_backward(const Array& grad_x, const Array& grad_y, const Array& x,
                                 const NormGradient& gradient) {
  Columns<T> columns(x);
  columns.for_each([affines = AffineByColumn<T>(columns, gradient.affine),
                    offsets = columns.spell_out(gradient.offset),
                    slopes = columns.spell_out(gradient.slope), x = x.data<T>(),
                    grad_y = grad_y.data<T>(), grad_x = grad_x.data<T>()](int64_t c, auto lanes) {
    return [=, f = affines.at(c, lanes), offset = load(offsets + c, lanes),
            slope = load(slopes + c, lanes)](int64_t i) {
      const Vec<T> centered = load_ahead(x + i, lanes) - f.center;
      const Vec<T> grad = f.before_relu(load_ahead(grad_y + i, lanes), centered);
      store(hn::NegMulAdd(centered, slope, grad - offset) * f.scale, grad_x + i, lanes);
    };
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
  ChannelMoments moments{PerChannel(channels), PerChannel(channels), x.shape().erased(1).product()};
  for (int pass = 0; pass < 2 && moments.count > 0; ++pass) {
    const ChannelSums sums = SPOOL_DISPATCH_REAL(x.dtype(), deviation_sums)(x, moments.mean);
    const auto count = static_cast<double>(moments.count);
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

ChannelSums channel_sums(const Array& x) {
  return SPOOL_DISPATCH_REAL(x.dtype(), deviation_sums)(x, PerChannel(x.size(1)));
}

ChannelMoments merge(std::span<const ChannelMoments> parts) {
  ChannelMoments all = parts[0];
  for (const ChannelMoments& part : parts.subspan(1)) {
    all.count += part.count;
    const double share = static_cast<double>(part.count) / static_cast<double>(all.count);
    for (std::size_t c = 0; c < all.mean.size(); ++c) {
      const double distance = part.mean[c] - all.mean[c];
      all.mean[c] += share * distance;
      all.variance[c] =
          (1 - share) * (all.variance[c] + share * distance * distance) + share * part.variance[c];
    }
  }
  return all;
}

ChannelSums merge(std::span<const ChannelSums> parts) {
  ChannelSums all = parts[0];
  for (const ChannelSums& part : parts.subspan(1)) {
    for (std::size_t c = 0; c < all.plain.size(); ++c) {
      all.plain[c] += part.plain[c];
      all.centered[c] += part.centered[c];
    }
  }
  return all;
}

void normalize_channels(const Array& y, const Array& x, const ChannelAffine& affine,
                        const Array& addend) {
  SPOOL_DISPATCH_REAL(x.dtype(), normalize_channels)(y, x, affine, addend);
}

ChannelSums channel_gradient_sums(const Array& grad_y, const Array& x,
                                  const ChannelAffine& affine) {
  return SPOOL_DISPATCH_REAL(x.dtype(), channel_gradient_sums)(grad_y, x, affine);
}

void normalize_channels_backward(const Array& grad_x, const Array& grad_y, const Array& x,
                                 const NormGradient& gradient) {
  SPOOL_DISPATCH_REAL(x.dtype(), normalize_channels_backward)(grad_x, grad_y, x, gradient);
}

}  // namespace spool::kernels
#endif
