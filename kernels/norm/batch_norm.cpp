#include <cmath>
#include <spool/kernels/norm/batch_norm.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/norm/batch_norm.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/norm_affine.hpp>
#include <spool/kernels/simd/per_channel.hpp>
#include <spool/kernels/simd/streaming.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

template <class T>
AffineByColumn<T> by_column(Columns<T>& columns, const ChannelAffine& affine) {
  return {columns.spell_out(affine.center), columns.spell_out(affine.scale),
          columns.spell_out(affine.shift), affine.relu};
}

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
  columns.for_each([affines = by_column(columns, affine), x = x.data<T>(), y = y.data<T>(),
                    addend = addend.data<T>()](int64_t c, auto lanes) {
    return [=, f = affines.at(c, lanes)](int64_t i) {
      Vec<T> value = f.output(load_ahead(x + i, lanes) - f.center);
      if (addend != nullptr) value = value + load_ahead(addend + i, lanes);
      store_ahead(f.activated(value), y + i, lanes);
    };
  });
}

template <class T>
ChannelSums channel_gradient_sums(const Array& grad_y, const Array& x,
                                  const ChannelAffine& affine) {
  Columns<T> columns(x);
  return columns.sum([affines = by_column(columns, affine), x = x.data<T>(),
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
  columns.for_each([affines = by_column(columns, gradient.affine),
                    offsets = columns.spell_out(gradient.offset),
                    slopes = columns.spell_out(gradient.slope), x = x.data<T>(),
                    grad_y = grad_y.data<T>(), grad_x = grad_x.data<T>()](int64_t c, auto lanes) {
    return [=, f = affines.at(c, lanes), offset = load(offsets + c, lanes),
            slope = load(slopes + c, lanes)](int64_t i) {
      const Vec<T> centered = load_ahead(x + i, lanes) - f.center;
      const Vec<T> grad = f.before_relu(load_ahead(grad_y + i, lanes), centered);
      store_ahead(hn::NegMulAdd(centered, slope, grad - offset) * f.scale, grad_x + i, lanes);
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
