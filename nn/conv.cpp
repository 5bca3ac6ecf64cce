#include <spool/nn/conv.hpp>
#include <spool/nn/internal/default_init.hpp>
#include <spool/nn/internal/options.hpp>

namespace spool::nn {
namespace {

using detail::at_least;
using detail::default_init;
using detail::per_axis;

// Checks all options on the way.
Tensor initial_weight(std::string_view layer, int64_t axes, int64_t in_channels,
                      int64_t out_channels, const Ints& kernel_size, const ConvOptions& options) {
  at_least(1, layer, "in_channels", in_channels);
  at_least(1, layer, "out_channels", out_channels);
  per_axis(axes, 1, layer, "stride", options.stride);
  per_axis(axes, 0, layer, "padding", options.padding.before);
  per_axis(axes, 0, layer, "padding", options.padding.after);
  per_axis(axes, 1, layer, "dilation", options.dilation);
  const int64_t groups = at_least(1, layer, "groups", options.groups);
  check(in_channels % groups == 0 && out_channels % groups == 0,
        "{}: in_channels {} and out_channels {} must both be divisible by groups {}", layer,
        in_channels, out_channels, groups);
  const Shape filter =
      Shape{in_channels / groups}.joined(per_axis(axes, 1, layer, "kernel_size", kernel_size));
  check_shape(filter);
  return default_init(filter.inserted(0, out_channels), filter.product());
}

Tensor initial_bias(const Tensor& weight, const ConvOptions& options) {
  return options.bias ? default_init({weight.size(0)}, weight.numel() / weight.size(0)) : Tensor();
}

spool::ConvOptions for_op(const ConvOptions& options, Activation activation) {
  return {options.stride, options.padding, options.dilation, options.groups, activation};
}

}  // namespace

Conv2d::Conv2d(int64_t in_channels, int64_t out_channels, const Ints& kernel_size,
               const ConvOptions& options)
    : weight(parameter(
          "weight", initial_weight("Conv2d", 2, in_channels, out_channels, kernel_size, options))),
      bias(parameter("bias", initial_bias(weight, options))),
      options_(options) {}

Tensor Conv2d::forward(const Tensor& x) {
  return conv2d(x, weight, bias, for_op(options_, Activation::None));
}

Layer::Role Conv2d::role() const { return if_exactly<Conv2d>(Role::AbsorbsReLU); }

Tensor Conv2d::forward_with_relu(const Tensor& x) {
  return conv2d(x, weight, bias, for_op(options_, Activation::ReLU));
}

std::unique_ptr<Module> Conv2d::rebuild() const {
  return std::make_unique<Conv2d>(weight.size(1) * options_.groups, weight.size(0),
                                  weight.shape().slice(2, 4), options_);
}

}  // namespace spool::nn
