#pragma once

#include <spool/kernels/norm/batch_norm.hpp>
#include <spool/ops/batch_norm.hpp>

namespace spool {

/// What batch_norm() takes besides its input.
struct NormArguments {
  Tensor running_mean, running_var, weight, bias;
  BatchNormOptions options;

  /// Throws unless they suit an input of shape `x`.
  void check_against(const Shape& x) const;
  /// The running statistics.
  kernels::ChannelMoments running() const;
  /// Takes a batch's moments into the running statistics, if it is their turn.
  void update_running(const kernels::ChannelMoments& batch) const;
};

/// The per-channel arithmetic of one use of batch norm, around the kernels that go over the batch.
class Normalization {
 public:
  Normalization() = default;
  Normalization(const BatchNormOptions& options, kernels::ChannelMoments moments,
                const Tensor& weight, const Tensor& bias);

  const kernels::ChannelMoments& moments() const { return moments_; }
  const kernels::ChannelAffine& affine() const { return affine_; }

  struct Gradients {
    kernels::NormGradient x;
    Tensor weight, bias;  ///< In float64.
  };
  Gradients backward(kernels::ChannelSums sums) const;

  /// The same result from ordinary ops, for higher derivatives.
  Tensor composed(const Tensor& x, const Tensor& weight, const Tensor& bias) const;

 private:
  double inverse_stddev(std::size_t channel) const;

  BatchNormOptions options_;
  kernels::ChannelMoments moments_;
  kernels::ChannelAffine affine_;
};

}  // namespace spool
