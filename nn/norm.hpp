#pragma once

// Layers that normalise each sample on its own. A weight starts as ones and a bias as zeros.

#include <spool/nn/module.hpp>
#include <spool/ops/norm.hpp>

namespace spool::nn {

/// Options of LayerNorm.
struct LayerNormOptions {
  double eps = 1e-5;
  bool elementwise_affine = true;  ///< Learn a weight, and a bias unless that is turned off.
  bool bias = true;
};

/// layer_norm() over the last axes, which have `normalized_shape`.
class LayerNorm : public Layer {
 public:
  explicit LayerNorm(const Ints& normalized_shape, const LayerNormOptions& options = {});
  Tensor forward(const Tensor& x) override;

  Tensor& weight;  ///< Each has `normalized_shape`, or is undefined.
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
  double eps = 1e-5;
  bool affine = true;  ///< Learn a weight and a bias.
};

/// group_norm() of [N, num_channels, ...].
class GroupNorm : public Layer {
 public:
  GroupNorm(int64_t num_groups, int64_t num_channels, const GroupNormOptions& options = {});
  Tensor forward(const Tensor& x) override;

  Tensor& weight;  ///< Each is [num_channels], or undefined.
  Tensor& bias;

 protected:
  std::unique_ptr<Module> rebuild() const override;

 private:
  int64_t num_groups_, num_channels_;
  GroupNormOptions options_;
};

/// Options of the instance norm layers.
struct InstanceNormOptions {
  double eps = 1e-5;
  double momentum = 0.1;             ///< A batch's share in the running statistics.
  bool affine = false;               ///< Learn a weight and a bias.
  bool track_running_stats = false;  ///< Keep running statistics, and use them in eval mode.
};

/// instance_norm() of [N, num_features, ...] with `kAxes` further axes, or of one such sample.
template <int kAxes>
class InstanceNorm : public Layer {
 public:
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
  explicit LocalResponseNorm(int64_t size, const LocalResponseNormOptions& options = {});
  Tensor forward(const Tensor& x) override;

 protected:
  std::unique_ptr<Module> rebuild() const override;

 private:
  int64_t size_;
  LocalResponseNormOptions options_;
};

}  // namespace spool::nn
