#pragma once

// Where the windows of convolutions and pooling lie, for those ops and for a ConvChain.

#include <spool/kernels/conv/conv.hpp>
#include <spool/ops/conv.hpp>
#include <spool/ops/pool.hpp>

namespace spool {

/// Throws, naming `op`, unless the filters and the bias fit a batch of shape `x`.
kernels::ConvGeometry plan_conv(std::string_view op, const Shape& x, const Tensor& filters,
                                const Tensor& bias, const ConvOptions& options);

/// The convolution whose result is shaped like `y`, the input of its transpose.
kernels::ConvGeometry plan_conv_transpose(std::string_view op, const Shape& y,
                                          const Tensor& filters, const Tensor& bias,
                                          const ConvTransposeOptions& options);

/// The options of pooling with windows of one size.
struct Sliding {
  Dims size, stride, padding, dilation;
  bool ceil_mode;
  bool count_padding = false;
  std::optional<int64_t> divisor = {};
};

/// Throws, naming `op`, unless the last `rank` axes of `x` hold a pixel, and no more than an int32
/// can count.
void check_pixels(std::string_view op, const Shape& x, int64_t rank);

/// The windows over a batch of shape `x`. Checks `s`, and spells it out for every axis.
kernels::PoolWindows sliding_windows(std::string_view op, const Shape& x, Sliding& s);

/// The windows that shrink or stretch a batch of shape `x` to one of `outputs` on each axis.
kernels::PoolWindows adaptive_windows(const Shape& x, const Dims& outputs);

/// Throws unless the windows fit a batch of shape `x`.
kernels::PoolWindows plan_max_pool(const Shape& x, const Dims& size, const MaxPoolOptions& options);

}  // namespace spool
