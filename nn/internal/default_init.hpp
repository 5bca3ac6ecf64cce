#pragma once

#include <cmath>
#include <spool/nn/init.hpp>
#include <spool/ops/create.hpp>

namespace spool::nn::detail {

/// PyTorch's default for weights and biases: uniform within 1 / sqrt(fan_in) of zero.
inline Tensor default_init(const Shape& shape, int64_t fan_in) {
  const double bound = fan_in > 0 ? 1 / std::sqrt(static_cast<double>(fan_in)) : 0;
  return init::uniform(empty(shape), -bound, bound);
}

}  // namespace spool::nn::detail
