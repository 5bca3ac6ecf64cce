#pragma once

#include <span>
#include <spool/core/array.hpp>
#include <vector>

namespace spool::kernels {

// The arrays of one call are float32 or float64 [N, C, ...] with one layout, either row-major or
// channels-last.

/// One number per channel.
using PerChannel = std::vector<double>;

struct ChannelMoments {
  PerChannel mean;
  PerChannel variance;  ///< Biased.
  int64_t count = 0;    ///< Of the values in each channel.
};

/// y = (x - center) * scale + shift, then the ReLU if there is one.
struct ChannelAffine {
  PerChannel center, scale, shift;
  bool relu = false;
};

/// Each channel's sums of g and of g * (x - center), with g the gradient before the ReLU.
struct ChannelSums {
  explicit ChannelSums(int64_t channels = 0) : plain(channels), centered(channels) {}
  PerChannel plain, centered;
};

/// grad_x = (g - offset - (x - center) * slope) * scale.
struct NormGradient {
  ChannelAffine affine;
  PerChannel offset, slope;
};

ChannelMoments channel_moments(const Array& x);

/// The sums of x and of its square.
ChannelSums channel_sums(const Array& x);

/// Those of a whole batch from those of its parts, of which there is at least one.
ChannelMoments merge(std::span<const ChannelMoments> parts);
ChannelSums merge(std::span<const ChannelSums> parts);

/// The optional `addend` comes in before the ReLU. `y` may be `x`.
void normalize_channels(const Array& y, const Array& x, const ChannelAffine& affine,
                        const Array& addend = {});

ChannelSums channel_gradient_sums(const Array& grad_y, const Array& x, const ChannelAffine& affine);

/// `grad_x` may be `grad_y`.
void normalize_channels_backward(const Array& grad_x, const Array& grad_y, const Array& x,
                                 const NormGradient& gradient);

}  // namespace spool::kernels
