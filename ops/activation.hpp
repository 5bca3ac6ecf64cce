#pragma once

#include <spool/autograd/tensor.hpp>

namespace spool {

/// An activation that linear(), conv2d() and batch_norm() can apply as they write their output.
enum class Activation : std::uint8_t { None, ReLU };

/// max(x, 0).
Tensor relu(const Tensor& x);
/// 1 / (1 + exp(-x)).
Tensor sigmoid(const Tensor& x);

/// exp(x), scaled to sum to one along `dim`.
Tensor softmax(const Tensor& x, int64_t dim);
/// log(softmax(x, dim)), without its underflow.
Tensor log_softmax(const Tensor& x, int64_t dim);

}  // namespace spool
