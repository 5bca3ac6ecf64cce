#include <cmath>
#include <spool/autograd/checkpoint.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/ops/internal/normalization.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

using kernels::PerChannel;

PerChannel values_or(const Tensor& values, std::size_t channels, double otherwise) {
  return values.defined() ? values.to_vector<double>() : PerChannel(channels, otherwise);
}

// running += momentum * (scale * batch - running)
void blend(const Tensor& running, const PerChannel& batch, double scale, double momentum) {
  if (!running.defined()) return;
  PerChannel values = running.to_vector<double>();
  for (std::size_t c = 0; c < values.size(); ++c) {
    values[c] = (1 - momentum) * values[c] + momentum * scale * batch[c];
  }
  kernels::copy(running.array(), from_blob(values.data(), running.shape()).array());
  running.array().mark_written();
}

}  // namespace

void NormArguments::check_against(const Shape& x) const {
  for (const Tensor& values : {running_mean, running_var, weight, bias}) {
    if (!values.defined()) continue;
    check(values.shape() == Shape{x[1]},
          "batch_norm: input {} has {} channels, but a per-channel tensor has shape {}", x, x[1],
          values.shape());
    check_floating("batch_norm", values);
  }
  check(!running_mean.requires_grad() && !running_var.requires_grad(),
        "batch_norm: running statistics cannot require a gradient");
  check(options.training || (running_mean.defined() && running_var.defined()),
        "batch_norm: needs running_mean and running_var when not training");
  check(!options.training || x.erased(1).product() != 1,
        "batch_norm: training needs more than one value per channel, but the input is {}; use a "
        "larger batch, or eval mode",
        x);
}

kernels::ChannelMoments NormArguments::running() const {
  return {running_mean.to_vector<double>(), running_var.to_vector<double>()};
}

void NormArguments::update_running(const kernels::ChannelMoments& batch) const {
  if (!options.training || batch.count == 0 || is_recomputing()) return;
  const auto count = static_cast<double>(batch.count);
  blend(running_mean, batch.mean, 1, options.momentum);
  blend(running_var, batch.variance, count / (count - 1), options.momentum);
}

Normalization::Normalization(const BatchNormOptions& options, kernels::ChannelMoments moments,
                             const Tensor& weight, const Tensor& bias)
    : options_(options),
      moments_(std::move(moments)),
      affine_{moments_.mean, values_or(weight, moments_.mean.size(), 1),
              values_or(bias, moments_.mean.size(), 0), options.activation == Activation::ReLU} {
  for (std::size_t c = 0; c < affine_.scale.size(); ++c) affine_.scale[c] *= inverse_stddev(c);
}

double Normalization::inverse_stddev(std::size_t channel) const {
  return 1 / std::sqrt(moments_.variance[channel] + options_.eps);
}

Normalization::Gradients Normalization::backward(kernels::ChannelSums sums) const {
  const std::size_t channels = sums.plain.size();
  kernels::NormGradient x{affine_, PerChannel(channels), PerChannel(channels)};
  for (std::size_t c = 0; c < channels; ++c) {
    const double inverse = inverse_stddev(c);
    sums.centered[c] *= inverse;
    if (!options_.training) continue;
    // When training, x also acts through the mean and the variance.
    const double share = 1 / static_cast<double>(moments_.count);
    x.offset[c] = sums.plain[c] * share;
    x.slope[c] = sums.centered[c] * inverse * share;
  }
  return {std::move(x), tensor(sums.centered), tensor(sums.plain)};
}

Tensor Normalization::composed(const Tensor& x, const Tensor& weight, const Tensor& bias) const {
  const Dims axes = Dims::iota(x.dim()).erased(1);
  const auto by_channel = [&](const Tensor& values) {
    return along_channels(cast(values, x.dtype()), x.dim());
  };
  const Tensor centered =
      x - (options_.training ? mean(x, axes, true) : by_channel(tensor(moments_.mean)));
  const Tensor variance = options_.training ? mean(centered * centered, axes, true)
                                            : by_channel(tensor(moments_.variance));
  Tensor y = centered / sqrt(variance + options_.eps);
  if (weight.defined()) y = y * by_channel(weight);
  if (bias.defined()) y = y + by_channel(bias);
  return affine_.relu ? relu(y) : y;
}

}  // namespace spool
