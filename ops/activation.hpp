#pragma once

#include <spool/autograd/tensor.hpp>
#include <string_view>

namespace spool {

/// An activation that linear(), conv2d() and batch_norm() can apply as they write their output.
enum class Activation : std::uint8_t { None, ReLU };

/// max(x, 0).
Tensor relu(const Tensor& x);
/// x limited to [0, 6].
Tensor relu6(const Tensor& x);
/// x limited to [0, ceiling].
Tensor clipped_relu(const Tensor& x, double ceiling = 20);
/// x above zero, else `negative_slope * x`.
Tensor leaky_relu(const Tensor& x, double negative_slope = 0.01);
/// leaky_relu() with learned slopes: `weight` is [1], or [C] for an [N, C, ...] input.
Tensor prelu(const Tensor& x, const Tensor& weight);
/// x above zero, else `alpha * (exp(x) - 1)`.
Tensor elu(const Tensor& x, double alpha = 1);
/// elu() with the alpha and scale that preserve zero mean and unit variance.
Tensor selu(const Tensor& x);

/// x times the standard normal distribution function of x. `approximate` is "none" or "tanh".
Tensor gelu(const Tensor& x, std::string_view approximate = "none");
/// x * sigmoid(x).
Tensor silu(const Tensor& x);
/// x * tanh(softplus(x)).
Tensor mish(const Tensor& x);

/// 1 / (1 + exp(-x)).
Tensor sigmoid(const Tensor& x);
/// log(sigmoid(x)), without its underflow.
Tensor logsigmoid(const Tensor& x);
/// relu6(x + 3) / 6.
Tensor hardsigmoid(const Tensor& x);
/// x * hardsigmoid(x).
Tensor hardswish(const Tensor& x);
/// log(1 + exp(beta * x)) / beta, or x itself where `beta * x` is above `threshold`.
Tensor softplus(const Tensor& x, double beta = 1, double threshold = 20);

/// exp(x), scaled to sum to one along `dim`.
Tensor softmax(const Tensor& x, int64_t dim);
/// log(softmax(x, dim)), without its underflow.
Tensor log_softmax(const Tensor& x, int64_t dim);

}  // namespace spool
