#include <spool/nn/conv.hpp>
#include <spool/nn/internal/default_init.hpp>
#include <spool/nn/internal/options.hpp>
#include <spool/ops/internal/conv_chain.hpp>
#include <spool/ops/internal/plans.hpp>

namespace spool::nn {
namespace {

using detail::at_least;
using detail::default_init;
using detail::per_axis;

void check_output_padding(std::string_view layer, int64_t axes,
                          const ConvTransposeOptions& options) {
  const Dims extra = per_axis(axes, 0, layer, "output_padding", options.output_padding);
  const Dims stride = per_axis(axes, 1, layer, "stride", options.stride);
  const Dims dilation = per_axis(axes, 1, layer, "dilation", options.dilation);
  for (int64_t axis = 0; axis < axes; ++axis) {
    check(extra[axis] < std::max(stride[axis], dilation[axis]),
          "{}: output_padding {} must be less than stride {} or dilation {}", layer, extra, stride,
          dilation);
  }
}

// Checks all options on the way.
template <class Options>
Tensor initial_weight(int64_t axes, int64_t in_channels, int64_t out_channels,
                      const Ints& kernel_size, const Options& options) {
  constexpr bool kTransposed = std::is_same_v<Options, ConvTransposeOptions>;
  const std::string layer = format_message("{}{}d", kTransposed ? "ConvTranspose" : "Conv", axes);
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
  if constexpr (kTransposed) {
    check_output_padding(layer, axes, options);
    std::swap(in_channels, out_channels);
  }
  const Shape filter =
      Shape{in_channels / groups}.joined(per_axis(axes, 1, layer, "kernel_size", kernel_size));
  check_shape(filter);
  return default_init(filter.inserted(0, out_channels), filter.product());
}

Tensor initial_bias(bool wanted, int64_t out_channels, const Tensor& weight) {
  return wanted ? default_init({out_channels}, weight.numel() / weight.size(0)) : Tensor();
}

Shape kernel_size_of(const Tensor& weight) { return weight.shape().slice(2, weight.dim()); }

// `x` with as much of its padding as the windows reach.
Tensor with_borders(const Tensor& x, const Tensor& weight, const ConvOptions& options) {
  const Shape batch = x.dim() < weight.dim() ? x.shape().inserted(0, 1) : x.shape();
  const kernels::ConvGeometry g =
      plan_conv(format_message("conv{}d", weight.dim() - 2), batch, weight, {},
                {options.stride, options.padding, options.dilation, options.groups});
  std::vector<int64_t> borders;
  for (int64_t i = g.stride.size() - 1; i >= 0; --i) {
    const int64_t end =
        (g.y[i + 2] - 1) * g.stride[i] + (weight.size(i + 2) - 1) * g.dilation[i] + 1;
    borders.push_back(g.padding[i]);
    borders.push_back(std::max<int64_t>(end - g.padding[i] - batch[i + 2], 0));
  }
  return pad(x, borders, options.padding_mode);
}

}  // namespace

template <int kAxes>
Conv<kAxes>::Conv(int64_t in_channels, int64_t out_channels, const Ints& kernel_size,
                  const ConvOptions& options)
    : weight(parameter("weight",
                       initial_weight(kAxes, in_channels, out_channels, kernel_size, options))),
      bias(parameter("bias", initial_bias(options.bias, out_channels, weight))),
      options_(options) {}

template <int kAxes>
Tensor Conv<kAxes>::convolve(const Tensor& x, Activation activation) const {
  constexpr auto kOp = std::array{conv1d, conv2d, conv3d}[kAxes - 1];
  const bool has_fitting_rank = x.dim() == kAxes + 1 || x.dim() == kAxes + 2;
  if (options_.padding_mode != PadMode::Constant && has_fitting_rank) {
    return kOp(with_borders(x, weight, options_), weight, bias,
               {options_.stride, 0, options_.dilation, options_.groups, activation});
  }
  return kOp(x, weight, bias,
             {options_.stride, options_.padding, options_.dilation, options_.groups, activation});
}

template <int kAxes>
Tensor Conv<kAxes>::forward(const Tensor& x) {
  return convolve(x, Activation::None);
}

template <int kAxes>
Layer::Role Conv<kAxes>::role() const {
  return if_exactly<Conv>(Role::AbsorbsReLU);
}

template <int kAxes>
Tensor Conv<kAxes>::forward_with_relu(const Tensor& x) {
  return convolve(x, Activation::ReLU);
}

template <int kAxes>
bool Conv<kAxes>::join(ConvChain& chain) {
  return options_.padding_mode == PadMode::Constant && chain.shape().size() == kAxes + 2 &&
         chain.add_conv(weight, bias,
                        {options_.stride, options_.padding, options_.dilation, options_.groups});
}

template <int kAxes>
std::unique_ptr<Module> Conv<kAxes>::rebuild() const {
  return std::make_unique<Conv>(weight.size(1) * options_.groups, weight.size(0),
                                kernel_size_of(weight), options_);
}

template <int kAxes>
ConvTranspose<kAxes>::ConvTranspose(int64_t in_channels, int64_t out_channels,
                                    const Ints& kernel_size, const ConvTransposeOptions& options)
    : weight(parameter("weight",
                       initial_weight(kAxes, in_channels, out_channels, kernel_size, options))),
      bias(parameter("bias", initial_bias(options.bias, out_channels, weight))),
      options_(options) {}

template <int kAxes>
Tensor ConvTranspose<kAxes>::forward(const Tensor& x) {
  constexpr auto kOp = std::array{conv_transpose1d, conv_transpose2d, conv_transpose3d}[kAxes - 1];
  return kOp(x, weight, bias,
             {options_.stride, options_.padding, options_.output_padding, options_.groups,
              options_.dilation});
}

template <int kAxes>
std::unique_ptr<Module> ConvTranspose<kAxes>::rebuild() const {
  return std::make_unique<ConvTranspose>(weight.size(0), weight.size(1) * options_.groups,
                                         kernel_size_of(weight), options_);
}

template class Conv<1>;
template class Conv<2>;
template class Conv<3>;
template class ConvTranspose<1>;
template class ConvTranspose<2>;
template class ConvTranspose<3>;

}  // namespace spool::nn
