#pragma once

// Layers that normalise each sample on its own. A weight starts as ones and a bias as zeros.

#include <spool/nn/module.hpp>
#include <spool/ops/norm.hpp>

namespace spool::nn {

/// Options of LayerNorm.
struct LayerNormOptions {
  double eps = 1e-5;               ///< Added to the variance.
  bool elementwise_affine = true;  ///< Learn a weight, and a bias unless that is turned off.
  bool bias = true;                ///< Counts only with `elementwise_affine`.
};

/// layer_norm() over the last axes, which have `normalized_shape`.
class LayerNorm : public Layer {
 public:
  /// One number stands for the last axis alone.
  explicit LayerNorm(const Ints& normalized_shape, const LayerNormOptions& options = {});
  Tensor forward(const Tensor& x) override;

  /// Each has `normalized_shape`, or is undefined if the options leave it out.
  Tensor& weight;
  Tensor& bias;

 protected:
  std::unique_ptr<Module> rebuild() const override;

 private:
  Shape shape_;
  LayerNormOptions options_;
};

/// Options of RMSNorm.
struct RMSNormOptions {
  std::optional<double> eps = {};  ///< By default the machine epsilon.
  bool elementwise_affine = true;  ///< Learn a weight.
};

/// rms_norm() over the last axes, which have `normalized_shape`.
class RMSNorm : public Layer {
 public:
  /// One number stands for the last axis alone.
  explicit RMSNorm(const Ints& normalized_shape, const RMSNormOptions& options = {});
  Tensor forward(const Tensor& x) override;

  Tensor& weight;  ///< Has `normalized_shape`, or is undefined.

 protected:
  std::unique_ptr<Module> rebuild() const override;

 private:
  Shape shape_;
  RMSNormOptions options_;
};

/// Options of GroupNorm.
struct GroupNormOptions {
  double eps = 1e-5;   ///< Added to the variance.
  bool affine = true;  ///< Learn a weight and a bias.
};

/// group_norm() of [N, num_channels, ...].
class GroupNorm : public Layer {
 public:
  /// `num_groups` must divide `num_channels`.
  GroupNorm(int64_t num_groups, int64_t num_channels, const GroupNormOptions& options = {});
  Tensor forward(const Tensor& x) override;

  /// Each is [num_channels], or undefined without `affine`.
  Tensor& weight;
  Tensor& bias;

 protected:
  std::unique_ptr<Module> rebuild() const override;

 private:
  int64_t num_groups_, num_channels_;
  GroupNormOptions options_;
};

/// Options of the instance norm layers.
struct InstanceNormOptions {
  double eps = 1e-5;                 ///< Added to the variance.
  double momentum = 0.1;             ///< A batch's share in the running statistics.
  bool affine = false;               ///< Learn a weight and a bias.
  bool track_running_stats = false;  ///< Keep running statistics, and use them in eval mode.
};

/// instance_norm() of [N, num_features, ...] with `kAxes` further axes, or of one such sample.
template <int kAxes>
class InstanceNorm : public Layer {
 public:
  /// For `num_features` channels.
  explicit InstanceNorm(int64_t num_features, const InstanceNormOptions& options = {});
  Tensor forward(const Tensor& x) override;

  /// Each is [num_features], or undefined if the options leave it out.
  Tensor& weight;
  Tensor& bias;
  Tensor& running_mean;
  Tensor& running_var;

 protected:
  std::unique_ptr<Module> rebuild() const override;
  bool depends_on_mode() const override { return options_.track_running_stats; }

 private:
  int64_t num_features_;
  InstanceNormOptions options_;
};

/// For [N, C, L].
using InstanceNorm1d = InstanceNorm<1>;
/// For [N, C, H, W].
using InstanceNorm2d = InstanceNorm<2>;
/// For [N, C, D, H, W].
using InstanceNorm3d = InstanceNorm<3>;

extern template class InstanceNorm<1>;
extern template class InstanceNorm<2>;
extern template class InstanceNorm<3>;

/// local_response_norm() over `size` neighbouring channels.
class LocalResponseNorm : public Layer {
 public:
  /// The window of `size` includes the channel itself.
  explicit LocalResponseNorm(int64_t size, const LocalResponseNormOptions& options = {});
  Tensor forward(const Tensor& x) override;

 protected:
  std::unique_ptr<Module> rebuild() const override;

 private:
  int64_t size_;
  LocalResponseNormOptions options_;
};

}  // namespace spool::nn
