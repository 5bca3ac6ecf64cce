#pragma once

// The pooling ops as layers, over the last `kAxes` axes of [N, C, ...] or [C, ...].

#include <spool/nn/op_layer.hpp>
#include <spool/ops/pool.hpp>

namespace spool::nn {

/// The largest value in each window.
template <int kAxes>
class MaxPool : public OpLayer<MaxPool<kAxes>, const Ints&, const MaxPoolOptions&> {
 public:
  /// `kernel_size` is one number for all axes, or one each. By default the windows do not overlap.
  explicit MaxPool(const Ints& kernel_size, const MaxPoolOptions& options = {});

 protected:
  Layer::Role role() const override;
  bool join(ConvChain& chain) override;
};

/// The smallest value in each window.
template <int kAxes>
struct MinPool : OpLayer<MinPool<kAxes>, const Ints&, const MaxPoolOptions&> {
  /// The windows are as MaxPool's.
  explicit MinPool(const Ints& kernel_size, const MaxPoolOptions& options = {});
};

/// The mean of each window.
template <int kAxes>
struct AvgPool : OpLayer<AvgPool<kAxes>, const Ints&, const AvgPoolOptions&> {
  /// The windows are as MaxPool's.
  explicit AvgPool(const Ints& kernel_size, const AvgPoolOptions& options = {});
};

/// The maxima of windows chosen so that the result has `output_size`.
template <int kAxes>
struct AdaptiveMaxPool : OpLayer<AdaptiveMaxPool<kAxes>, const Ints&> {
  /// `output_size` is one number for all axes, or one each.
  explicit AdaptiveMaxPool(const Ints& output_size);
};

/// The means of such windows.
template <int kAxes>
struct AdaptiveAvgPool : OpLayer<AdaptiveAvgPool<kAxes>, const Ints&> {
  /// `output_size` is one number for all axes, or one each.
  explicit AdaptiveAvgPool(const Ints& output_size);
};

/// For [N, C, L], [N, C, H, W] and [N, C, D, H, W].
using MaxPool1d = MaxPool<1>;
using MaxPool2d = MaxPool<2>;
using MaxPool3d = MaxPool<3>;
using MinPool1d = MinPool<1>;
using MinPool2d = MinPool<2>;
using MinPool3d = MinPool<3>;
using AvgPool1d = AvgPool<1>;
using AvgPool2d = AvgPool<2>;
using AvgPool3d = AvgPool<3>;
using AdaptiveMaxPool1d = AdaptiveMaxPool<1>;
using AdaptiveMaxPool2d = AdaptiveMaxPool<2>;
using AdaptiveMaxPool3d = AdaptiveMaxPool<3>;
using AdaptiveAvgPool1d = AdaptiveAvgPool<1>;
using AdaptiveAvgPool2d = AdaptiveAvgPool<2>;
using AdaptiveAvgPool3d = AdaptiveAvgPool<3>;

/// The maximum of each channel: [N, C, ...] gives [N, C].
struct GlobalMaxPool : OpLayer<GlobalMaxPool, bool> {
  /// With `keepdim`, the pooled axes stay with size one.
  explicit GlobalMaxPool(bool keepdim = false) : OpLayer(global_max_pool, keepdim) {}
};

/// The minimum of each channel: [N, C, ...] gives [N, C].
struct GlobalMinPool : OpLayer<GlobalMinPool, bool> {
  /// With `keepdim`, the pooled axes stay with size one.
  explicit GlobalMinPool(bool keepdim = false) : OpLayer(global_min_pool, keepdim) {}
};

/// The mean of each channel: [N, C, ...] gives [N, C].
struct GlobalAvgPool : OpLayer<GlobalAvgPool, bool> {
  /// With `keepdim`, the pooled axes stay with size one.
  explicit GlobalAvgPool(bool keepdim = false) : OpLayer(global_avg_pool, keepdim) {}
};

}  // namespace spool::nn
