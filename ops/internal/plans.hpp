#pragma once

// The checks and shapes of ops that also run as part of a ConvChain.

#include <spool/kernels/conv/conv.hpp>
#include <spool/ops/conv.hpp>
#include <spool/ops/pool.hpp>

namespace spool {

/// Throws, naming `op`, unless the filters and the bias fit a batch of shape `x`.
kernels::ConvGeometry plan_conv(std::string_view op, const Shape& x, const Tensor& filters,
                                const Tensor& bias, const ConvOptions& options);

/// Throws unless the windows fit a batch of shape `x`.
kernels::PoolWindows plan_max_pool(const Shape& x, const Dims& size, const MaxPoolOptions& options);

}  // namespace spool
