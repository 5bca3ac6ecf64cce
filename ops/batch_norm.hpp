#pragma once

#include <spool/autograd/tensor.hpp>
#include <spool/ops/activation.hpp>

namespace spool {

/// Options of batch_norm().
struct BatchNormOptions {
  bool training = false;  ///< Use the batch's statistics, and update the running ones.
  double momentum = 0.1;  ///< The batch's share in the updated running statistics.
  double eps = 1e-5;      ///< Added to the variance.
  Activation activation = Activation::None;  ///< Applied to the result, within the same op.
};

/// Normalises each channel of [N, C, ...], then scales and shifts it by the optional `weight` and
/// `bias`, all [C]. When training it uses the batch's statistics, and updates `running_mean` and
/// `running_var` in place if they are defined. Otherwise it uses those two, and all four may
/// instead be per element: with as many axes as `x`, and broadcast to it.
Tensor batch_norm(const Tensor& x, const Tensor& running_mean, const Tensor& running_var,
                  const Tensor& weight = {}, const Tensor& bias = {},
                  const BatchNormOptions& options = {});

}  // namespace spool
