#pragma once

#include <array>
#include <spool/core/array.hpp>
#include <vector>

namespace spool::kernels {

/// The windows along one axis. Listing them covers padding, ceil mode and adaptive pooling alike.
struct PoolAxis {
  struct Window {
    int64_t first = 0;    ///< The first position that lies inside the input.
    int64_t count = 1;    ///< How many do.
    int64_t divisor = 1;  ///< What an average divides by.
  };
  int64_t size = 1;  ///< Of the input.
  int64_t dilation = 1;
  std::vector<Window> windows = {Window{}};
};

/// Depth, height and width. Unused leading axes keep their defaults.
using PoolWindows = std::array<PoolAxis, 3>;

/// The shape of the result for a batch of shape `x`.
inline Shape pooled_shape(Shape x, const PoolWindows& windows) {
  for (int64_t i = 2; i < x.size(); ++i) x[i] = std::ssize(windows[i + 3 - x.size()].windows);
  return x;
}

constexpr DType position_type(DType values) {
  return values == DType::Float32 ? DType::Int32 : DType::Int64;
}

// x and y are [N, C, ...] in float32 or float64, and fastest if channels-last. `positions` is
// shaped like y and channels-last, and holds flat indices into one image's pixels, as
// position_type().

/// y = each window's maximum, or NaN if it has one. `positions`, if defined, is set to where.
void max_pool(const Array& y, const Array& positions, const Array& x, const PoolWindows& windows);

/// y = x at `positions`, or without those each window's average.
void pool_gather(const Array& y, const Array& x, const Array& positions,
                 const PoolWindows& windows);

/// The adjoint of pool_gather, and so the gradient of both kinds of pooling.
void pool_scatter(const Array& x, const Array& y, const Array& positions,
                  const PoolWindows& windows);

}  // namespace spool::kernels
