#pragma once

#include <spool/nn/op_layer.hpp>
#include <spool/ops/activation.hpp>
#include <spool/ops/special.hpp>

namespace spool::nn {

/// relu() as a layer.
class ReLU : public Layer {
 public:
  Tensor forward(const Tensor& x) override { return relu(x); }

 protected:
  Role role() const override { return if_exactly<ReLU>(Role::ReLU); }
  bool join(ConvChain& chain) override;
};

/// relu6() as a layer.
struct ReLU6 : Layer {
  Tensor forward(const Tensor& x) override { return relu6(x); }
};

/// selu() as a layer.
struct SELU : Layer {
  Tensor forward(const Tensor& x) override { return selu(x); }
};

/// silu() as a layer.
struct SiLU : Layer {
  Tensor forward(const Tensor& x) override { return silu(x); }
};

/// mish() as a layer.
struct Mish : Layer {
  Tensor forward(const Tensor& x) override { return mish(x); }
};

/// tanh() as a layer.
struct Tanh : Layer {
  Tensor forward(const Tensor& x) override { return tanh(x); }
};

/// sigmoid() as a layer.
struct Sigmoid : Layer {
  Tensor forward(const Tensor& x) override { return sigmoid(x); }
};

/// hardsigmoid() as a layer.
struct Hardsigmoid : Layer {
  Tensor forward(const Tensor& x) override { return hardsigmoid(x); }
};

/// hardswish() as a layer.
struct Hardswish : Layer {
  Tensor forward(const Tensor& x) override { return hardswish(x); }
};

/// clipped_relu() as a layer.
struct ClippedReLU : OpLayer<ClippedReLU, double> {
  /// Outputs lie between zero and `ceiling`.
  explicit ClippedReLU(double ceiling = 20);
};

/// leaky_relu() as a layer.
struct LeakyReLU : OpLayer<LeakyReLU, double> {
  /// Negative inputs are multiplied by `negative_slope`.
  explicit LeakyReLU(double negative_slope = 0.01);
};

/// elu() as a layer.
struct ELU : OpLayer<ELU, double> {
  /// Outputs tend to `-alpha` far below zero.
  explicit ELU(double alpha = 1);
};

/// gelu() as a layer.
struct GELU : OpLayer<GELU, std::string_view> {
  /// `approximate` is "none" or "tanh".
  explicit GELU(std::string_view approximate = "none");
};

/// softplus() as a layer.
struct Softplus : OpLayer<Softplus, double, double> {
  /// A larger `beta` is closer to ReLU. It is linear where `beta * x` is above `threshold`.
  explicit Softplus(double beta = 1, double threshold = 20);
};

/// softmax() as a layer.
struct Softmax : OpLayer<Softmax, int64_t> {
  /// Outputs sum to one along `dim`.
  explicit Softmax(int64_t dim) : OpLayer(softmax, dim) {}
};

/// log_softmax() as a layer.
struct LogSoftmax : OpLayer<LogSoftmax, int64_t> {
  /// The outputs' exponentials sum to one along `dim`.
  explicit LogSoftmax(int64_t dim) : OpLayer(log_softmax, dim) {}
};

/// prelu() with its own slopes: one in all, or one per channel.
class PReLU : public Layer {
 public:
  /// `num_parameters` is 1 or the number of channels. Each slope starts at `init`.
  explicit PReLU(int64_t num_parameters = 1, double init = 0.25);
  Tensor forward(const Tensor& x) override { return prelu(x, weight); }

  Tensor& weight;  ///< [num_parameters].

 protected:
  std::unique_ptr<Module> rebuild() const override;
};

}  // namespace spool::nn
