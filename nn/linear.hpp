#pragma once

#include <spool/nn/module.hpp>

namespace spool::nn {

/// Options of Linear.
struct LinearOptions {
  bool bias = true;  ///< Learn one number to add to each output.
};

/// x weight^T + bias, from [..., in_features] to [..., out_features].
class Linear : public Layer {
 public:
  /// The weight and the bias start uniform within 1 / sqrt(in_features) of zero.
  Linear(int64_t in_features, int64_t out_features, const LinearOptions& options = {});
  Tensor forward(const Tensor& x) override;

  Tensor& weight;  ///< [out_features, in_features].
  Tensor& bias;    ///< [out_features], or undefined.

 protected:
  Role role() const override;
  Tensor forward_with_relu(const Tensor& x) override;
  std::unique_ptr<Module> rebuild() const override;
};

}  // namespace spool::nn
