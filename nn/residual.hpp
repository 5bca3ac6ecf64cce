#pragma once

#include <spool/nn/sequential.hpp>
#include <spool/ops/activation.hpp>

namespace spool::nn {

/// activation(body(x) + skip(x)), where an empty `skip` passes x on. If the body ends in a
/// convolution and a batch norm, the sum and the activation cost no pass of their own.
class Residual : public Layer {
 public:
  /// The two branches must give shapes that can be added.
  explicit Residual(Sequential body, Sequential skip = {},
                    Activation activation = Activation::None);
  Tensor forward(const Tensor& x) override;

  Sequential& body;  ///< The branch that learns the difference.
  Sequential& skip;  ///< Empty, or a projection to the body's shape.

 protected:
  std::unique_ptr<Module> rebuild() const override;

 private:
  Activation activation_;
};

}  // namespace spool::nn
