#include <spool/kernels/copy.hpp>
#include <spool/ops/internal/normalization.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

// The kernels take row-major and channels-last arrays.
Array in_kernel_layout(const Array& x) {
  return x.is_contiguous() || x.stride(1) != 1 ? kernels::contiguous(x) : kernels::channels_last(x);
}

// (x, weight, bias, mean, variance) -> y. When training, the last two go unused.
struct BatchNorm final : Function {
  explicit BatchNorm(const BatchNormOptions& options) : Function("batch_norm"), options(options) {}

  Tensors forward(const Tensors& in) override {
    const Array x = in_kernel_layout(in[0].array());
    normalization = {options,
                     options.training ? kernels::channel_moments(x)
                                      : kernels::ChannelMoments{in[3].to_vector<double>(),
                                                                in[4].to_vector<double>()},
                     in[1], in[2]};
    const Array y = Array::empty_like(x);
    kernels::normalize_channels(y, x, normalization.affine());
    for (int i = 0; i < 3; ++i) save(in[i]);
    return {Tensor(y)};
  }

  Tensors backward(const Tensors& grads) override {
    if (is_grad_enabled()) {
      return differentiate(
          [this](const Tensors& in) { return normalization.composed(in[0], in[1], in[2]); },
          {saved(0), saved(1), saved(2)}, grads[0]);
    }
    for (int i = 1; i < 3; ++i) saved(i);  // Only to refuse a weight that has changed.
    const Array x = in_kernel_layout(saved(0).array());
    const Array grad_x = needs_grad(0) ? reuse_or_empty_like(grads[0], x) : Array();
    const Array grad_y = kernels::with_layout(grads[0].array(), x.strides(), x.dtype());
    const Normalization::Gradients found =
        normalization.backward(kernels::channel_gradient_sums(grad_y, x, normalization.affine()));
    if (needs_grad(0)) kernels::normalize_channels_backward(grad_x, grad_y, x, found.x);
    return {Tensor(grad_x), needs_grad(1) ? cast(found.weight, input_dtype(1)) : Tensor(),
            needs_grad(2) ? cast(found.bias, input_dtype(2)) : Tensor()};
  }

  Attributes attributes() const override {
    return {{"training", int64_t{options.training}},
            {"eps", options.eps},
            {"relu", int64_t{options.activation == Activation::ReLU}}};
  }

  BatchNormOptions options;
  Normalization normalization;
};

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
  const NormArguments arguments{running_mean, running_var, weight, bias, options};
  arguments.check_against(x.shape());
  const auto op = std::make_shared<BatchNorm>(options);
  const Tensor y = apply_function(op, {widened(x), weight, bias, running_mean, running_var})[0];
  arguments.update_running(op->normalization.moments());
  return cast(y, x.dtype());
}

}  // namespace spool
