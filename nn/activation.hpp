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
  explicit ClippedReLU(double ceiling = 20);
};

/// leaky_relu() as a layer.
struct LeakyReLU : OpLayer<LeakyReLU, double> {
  explicit LeakyReLU(double negative_slope = 0.01);
};

/// elu() as a layer.
struct ELU : OpLayer<ELU, double> {
  explicit ELU(double alpha = 1);
};

/// gelu() as a layer.
struct GELU : OpLayer<GELU, std::string_view> {
  explicit GELU(std::string_view approximate = "none");
};

/// softplus() as a layer.
struct Softplus : OpLayer<Softplus, double, double> {
  explicit Softplus(double beta = 1, double threshold = 20);
};

/// softmax() as a layer.
struct Softmax : OpLayer<Softmax, int64_t> {
  explicit Softmax(int64_t dim) : OpLayer(softmax, dim) {}
};

/// log_softmax() as a layer.
struct LogSoftmax : OpLayer<LogSoftmax, int64_t> {
  explicit LogSoftmax(int64_t dim) : OpLayer(log_softmax, dim) {}
};

/// prelu() with its own slopes: one in all, or one per channel.
class PReLU : public Layer {
 public:
  explicit PReLU(int64_t num_parameters = 1, double init = 0.25);
  Tensor forward(const Tensor& x) override { return prelu(x, weight); }

  Tensor& weight;  ///< [num_parameters].

 protected:
  std::unique_ptr<Module> rebuild() const override;
};

}  // namespace spool::nn
