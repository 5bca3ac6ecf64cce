#pragma once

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
};

/// y = (x - center) * scale + shift, then the ReLU if there is one.
struct ChannelAffine {
  PerChannel center, scale, shift;
  bool relu = false;
};

/// Each channel's sums of g and of g * (x - center), with g the gradient before the ReLU.
struct ChannelSums {
  PerChannel plain, centered;
};

ChannelMoments channel_moments(const Array& x);

void normalize_channels(const Array& y, const Array& x, const ChannelAffine& affine);

ChannelSums channel_gradient_sums(const Array& grad_y, const Array& x, const ChannelAffine& affine);

/// grad_x = (g - offset - (x - center) * slope) * scale. `grad_x` may be `grad_y`.
void normalize_channels_backward(const Array& grad_x, const Array& grad_y, const Array& x,
                                 const ChannelAffine& affine, const PerChannel& offset,
                                 const PerChannel& slope);

}  // namespace spool::kernels
