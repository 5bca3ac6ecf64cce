#pragma once

#include <functional>
#include <optional>
#include <spool/nn/module.hpp>
#include <spool/ops/batch_norm.hpp>

namespace spool::nn {

/// Options of the batch norm layers.
struct BatchNormOptions {
  double eps = 1e-5;  ///< Added to the variance.
  /// A batch's share in the running statistics. std::nullopt gives all batches the same share.
  std::optional<double> momentum = 0.1;
  bool affine = true;               ///< Learn a weight and a bias.
  bool track_running_stats = true;  ///< If false, eval mode too uses the batch's statistics.
};

/// Given a tensor from one share of a batch, returns the sum of those from all its shares.
using SumOverShares = std::function<Tensor(const Tensor&)>;

/// Normalises each channel of [N, num_features, ...] with `kAxes` further axes: by the batch's
/// statistics in training mode, and by their running averages in eval mode.
template <int kAxes>
class BatchNorm : public Layer {
 public:
  /// For `num_features` channels. The weight and running variance start as ones, the rest as zeros.
  explicit BatchNorm(int64_t num_features, const BatchNormOptions& options = {});
  Tensor forward(const Tensor& x) override;

  /// The options that it was made with.
  const BatchNormOptions& options() const { return options_; }
  /// From now on an input in training mode is one share of the batch whose statistics count, as on
  /// one of several ranks. An empty function ends that.
  void share_statistics(SumOverShares sum_shares) { sum_shares_ = std::move(sum_shares); }

 private:
  int64_t num_features_;
  BatchNormOptions options_;
  SumOverShares sum_shares_;

 public:
  /// Each is [num_features], or undefined if the options leave it out.
  Tensor& weight;
  Tensor& bias;
  Tensor& running_mean;
  Tensor& running_var;
  Tensor& num_batches_tracked;  ///< An int64 scalar.

 protected:
  Role role() const override;
  Tensor forward_with_relu(const Tensor& x) override;
  bool join(ConvChain& chain) override;
  std::unique_ptr<Module> rebuild() const override;
  bool depends_on_mode() const override { return options_.track_running_stats; }

 private:
  bool fits(const Shape& x) const;
  spool::BatchNormOptions next_options(Activation activation) const;
  void count_batch();
  Tensor normalize(const Tensor& x, Activation activation);
};

/// For [N, C] or [N, C, L].
using BatchNorm1d = BatchNorm<1>;
/// For [N, C, H, W].
using BatchNorm2d = BatchNorm<2>;
/// For [N, C, D, H, W].
using BatchNorm3d = BatchNorm<3>;

extern template class BatchNorm<1>;
extern template class BatchNorm<2>;
extern template class BatchNorm<3>;

}  // namespace spool::nn
