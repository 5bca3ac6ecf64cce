#include <cmath>
#include <spool/autograd/checkpoint.hpp>
#include <spool/kernels/batch_norm.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

using kernels::PerChannel;

PerChannel values_or(const Tensor& values, int64_t channels, double otherwise) {
  return values.defined() ? values.to_vector<double>() : PerChannel(channels, otherwise);
}

// The kernels take row-major and channels-last arrays.
Array in_kernel_layout(const Array& x) {
  return x.is_contiguous() || x.stride(1) != 1 ? kernels::contiguous(x) : kernels::channels_last(x);
}

// (x, weight, bias, mean, variance) -> y. When training, the last two go unused.
struct BatchNorm final : Function {
  explicit BatchNorm(const BatchNormOptions& options) : Function("batch_norm"), options(options) {}

  Tensors forward(const Tensors& in) override {
    const Array x = in_kernel_layout(in[0].array());
    const int64_t channels = x.size(1);
    moments = options.training
                  ? kernels::channel_moments(x)
                  : kernels::ChannelMoments{in[3].to_vector<double>(), in[4].to_vector<double>()};
    affine = {moments.mean, values_or(in[1], channels, 1), values_or(in[2], channels, 0),
              options.activation == Activation::ReLU};
    for (int64_t c = 0; c < channels; ++c) affine.scale[c] *= inverse_stddev(c);
    const Array y = Array::empty_like(x);
    kernels::normalize_channels(y, x, affine);
    for (int i = 0; i < 3; ++i) save(in[i]);
    return {Tensor(y)};
  }

  Tensors backward(const Tensors& grads) override {
    if (is_grad_enabled()) {
      return differentiate([this](const Tensors& in) { return composed(in[0], in[1], in[2]); },
                           {saved(0), saved(1), saved(2)}, grads[0]);
    }
    for (int i = 1; i < 3; ++i) saved(i);  // Only to refuse a weight that has changed.
    const Array x = in_kernel_layout(saved(0).array());
    const Array grad_x = needs_grad(0) ? reuse_or_empty_like(grads[0], x) : Array();
    const Array grad_y = kernels::with_layout(grads[0].array(), x.strides(), x.dtype());
    kernels::ChannelSums sums = kernels::channel_gradient_sums(grad_y, x, affine);

    // When training, x also acts through the mean and the variance.
    const double share =
        options.training ? 1 / static_cast<double>(x.shape().erased(1).product()) : 0;
    PerChannel offset(x.size(1));
    PerChannel slope(x.size(1));
    for (int64_t c = 0; c < x.size(1); ++c) {
      sums.centered[c] *= inverse_stddev(c);
      if (!options.training) continue;
      offset[c] = sums.plain[c] * share;
      slope[c] = sums.centered[c] * inverse_stddev(c) * share;
    }
    if (needs_grad(0))
      kernels::normalize_channels_backward(grad_x, grad_y, x, affine, offset, slope);
    return {Tensor(grad_x), needs_grad(1) ? cast(tensor(sums.centered), input_dtype(1)) : Tensor(),
            needs_grad(2) ? cast(tensor(sums.plain), input_dtype(2)) : Tensor()};
  }

  Attributes attributes() const override {
    return {{"training", int64_t{options.training}},
            {"eps", options.eps},
            {"relu", int64_t{affine.relu}}};
  }

  double inverse_stddev(int64_t c) const {
    return 1 / std::sqrt(moments.variance[c] + options.eps);
  }

  Tensor composed(const Tensor& x, const Tensor& weight, const Tensor& bias) const {
    const Dims axes = Dims::iota(x.dim()).erased(1);
    const auto by_channel = [&](const Tensor& values) {
      return reshape(cast(values, x.dtype()), Dims::filled(x.dim(), 1).replaced(1, x.size(1)));
    };
    const Tensor centered =
        x - (options.training ? mean(x, axes, true) : by_channel(tensor(moments.mean)));
    const Tensor variance = options.training ? mean(centered * centered, axes, true)
                                             : by_channel(tensor(moments.variance));
    Tensor y = centered / sqrt(variance + options.eps);
    if (weight.defined()) y = y * by_channel(weight);
    if (bias.defined()) y = y + by_channel(bias);
    return affine.relu ? relu(y) : y;
  }

  BatchNormOptions options;
  kernels::ChannelMoments moments;
  kernels::ChannelAffine affine;
};

// running += momentum * (scale * batch - running)
void update_running(const Tensor& running, const PerChannel& batch, double scale, double momentum) {
  if (!running.defined()) return;
  PerChannel values = running.to_vector<double>();
  for (std::size_t c = 0; c < values.size(); ++c) {
    values[c] = (1 - momentum) * values[c] + momentum * scale * batch[c];
  }
  kernels::copy(running.array(), from_blob(values.data(), running.shape()).array());
  running.array().mark_written();
}

// With statistics that differ within a channel. They are given, so nothing is reduced.
Tensor per_element(const Tensor& x, const Tensor& mean, const Tensor& variance,
                   const Tensor& weight, const Tensor& bias, const BatchNormOptions& options) {
  check(!options.training && variance.defined(),
        "batch_norm: per-element statistics need running_var too, and cannot be trained");
  for (const Tensor& values : {mean, variance, weight, bias}) {
    if (!values.defined()) continue;
    check(values.dim() == x.dim() && broadcasts_to(values.shape(), x.shape()),
          "batch_norm: a per-element tensor {} must have the axes of input {}, and broadcast to it",
          values.shape(), x.shape());
    check_floating("batch_norm", values);
  }
  Tensor y = (widened(x) - mean) / sqrt(widened(variance) + options.eps);
  if (weight.defined()) y = y * weight;
  if (bias.defined()) y = y + bias;
  return cast(options.activation == Activation::ReLU ? relu(y) : y, x.dtype());
}

}  // namespace

Tensor batch_norm(const Tensor& x, const Tensor& running_mean, const Tensor& running_var,
                  const Tensor& weight, const Tensor& bias, const BatchNormOptions& options) {
  check(x.dim() >= 2, "batch_norm: input {} is not [N, C, ...]", x.shape());
  check_floating("batch_norm", x);
  check(options.eps >= 0, "batch_norm: eps {} is negative", options.eps);
  if (running_mean.defined() && running_mean.dim() > 1) {
    return per_element(x, running_mean, running_var, weight, bias, options);
  }
  for (const Tensor& values : {running_mean, running_var, weight, bias}) {
    if (!values.defined()) continue;
    check(values.shape() == Shape{x.size(1)},
          "batch_norm: input {} has {} channels, but a per-channel tensor has shape {}", x.shape(),
          x.size(1), values.shape());
    check_floating("batch_norm", values);
  }
  check(!running_mean.requires_grad() && !running_var.requires_grad(),
        "batch_norm: running statistics cannot require a gradient");
  check(options.training || (running_mean.defined() && running_var.defined()),
        "batch_norm: needs running_mean and running_var when not training");
  const auto count = static_cast<double>(x.shape().erased(1).product());
  check(!options.training || count != 1,
        "batch_norm: training needs more than one value per channel, but the input is {}; use a "
        "larger batch, or eval mode",
        x.shape());

  const auto op = std::make_shared<BatchNorm>(options);
  const Tensor y = apply_function(op, {widened(x), weight, bias, running_mean, running_var})[0];
  if (options.training && count > 0 && !is_recomputing()) {
    update_running(running_mean, op->moments.mean, 1, options.momentum);
    update_running(running_var, op->moments.variance, count / (count - 1), options.momentum);
  }
  return cast(y, x.dtype());
}

}  // namespace spool
