#pragma once

#include <spool/nn/module.hpp>
#include <spool/ops/conv.hpp>

namespace spool::nn {

/// Options of the convolution layers. One number stands for all spatial axes.
struct ConvOptions {
  Ints stride = 1;
  Padding padding = 0;
  Ints dilation = 1;
  int64_t groups = 1;  ///< Must divide both channel counts.
  bool bias = true;
};

/// conv2d() with its own weights, from [N, in_channels, H, W] to [N, out_channels, H', W'].
class Conv2d : public Layer {
 public:
  Conv2d(int64_t in_channels, int64_t out_channels, const Ints& kernel_size,
         const ConvOptions& options = {});
  Tensor forward(const Tensor& x) override;

  const ConvOptions& options() const { return options_; }

  Tensor& weight;  ///< [out_channels, in_channels / groups, kH, kW].
  Tensor& bias;    ///< [out_channels], or undefined.

 protected:
  Role role() const override;
  Tensor forward_with_relu(const Tensor& x) override;
  std::unique_ptr<Module> rebuild() const override;

 private:
  ConvOptions options_;
};

}  // namespace spool::nn
