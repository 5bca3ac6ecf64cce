#pragma once

#include <spool/nn/module.hpp>
#include <spool/ops/conv.hpp>
#include <spool/ops/pad.hpp>

namespace spool::nn {

/// Options of the convolution layers. One number stands for all spatial axes.
struct ConvOptions {
  Ints stride = 1;                           ///< The step from one window to the next.
  Padding padding = 0;                       ///< One number, one per axis, "same" or "valid".
  Ints dilation = 1;                         ///< The distance between the kernel's taps.
  int64_t groups = 1;                        ///< Must divide both channel counts.
  bool bias = true;                          ///< Learn one number to add to each output channel.
  PadMode padding_mode = PadMode::Constant;  ///< What fills the padding; by default zeros.
};

/// Options of the transposed convolution layers, as for conv_transpose2d().
struct ConvTransposeOptions {
  Ints stride = 1;          ///< The step from one window to the next.
  Padding padding = 0;      ///< One number, one per axis, "same" or "valid".
  Ints output_padding = 0;  ///< Less than the stride or the dilation.
  int64_t groups = 1;       ///< Must divide both channel counts.
  bool bias = true;         ///< Learn one number to add to each output channel.
  Ints dilation = 1;        ///< The distance between the kernel's taps.
};

/// A convolution with its own weights, from [N, in_channels, ...] to [N, out_channels, ...], over
/// `kAxes` spatial axes.
template <int kAxes>
class Conv : public Layer {
 public:
  /// The weight and the bias start uniform within 1 / sqrt(fan-in) of zero.
  Conv(int64_t in_channels, int64_t out_channels, const Ints& kernel_size,
       const ConvOptions& options = {});
  Tensor forward(const Tensor& x) override;

  /// The options that it was made with.
  const ConvOptions& options() const { return options_; }

  Tensor& weight;  ///< [out_channels, in_channels / groups, kernel_size...].
  Tensor& bias;    ///< [out_channels], or undefined.

 protected:
  Role role() const override;
  Tensor forward_with_relu(const Tensor& x) override;
  bool join(ConvChain& chain) override;
  std::unique_ptr<Module> rebuild() const override;

 private:
  Tensor convolve(const Tensor& x, Activation activation) const;

  ConvOptions options_;
};

/// The same for a transposed convolution, whose stride enlarges its input.
template <int kAxes>
class ConvTranspose : public Layer {
 public:
  /// The weight and the bias start as PyTorch's do.
  ConvTranspose(int64_t in_channels, int64_t out_channels, const Ints& kernel_size,
                const ConvTransposeOptions& options = {});
  Tensor forward(const Tensor& x) override;

  /// The options that it was made with.
  const ConvTransposeOptions& options() const { return options_; }

  Tensor& weight;  ///< [in_channels, out_channels / groups, kernel_size...].
  Tensor& bias;    ///< [out_channels], or undefined.

 protected:
  std::unique_ptr<Module> rebuild() const override;

 private:
  ConvTransposeOptions options_;
};

/// For [N, C, L], [N, C, H, W] and [N, C, D, H, W]. Each also takes one sample without N.
using Conv1d = Conv<1>;
using Conv2d = Conv<2>;
using Conv3d = Conv<3>;
using ConvTranspose1d = ConvTranspose<1>;
using ConvTranspose2d = ConvTranspose<2>;
using ConvTranspose3d = ConvTranspose<3>;

}  // namespace spool::nn
