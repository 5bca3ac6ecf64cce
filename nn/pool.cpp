#include <spool/nn/internal/options.hpp>
#include <spool/nn/pool.hpp>
#include <spool/ops/internal/conv_chain.hpp>

namespace spool::nn {
namespace {

using detail::per_axis;

template <class Op>
Op for_axes(int axes, Op one, Op two, Op three) {
  return std::array{one, two, three}[axes - 1];
}

template <class Options>
void check_window(std::string_view kind, int axes, const Ints& kernel_size,
                  const Options& options) {
  const std::string layer = format_message("{}{}d", kind, axes);
  const Dims kernel = per_axis(axes, 1, layer, "kernel_size", kernel_size);
  const Dims margin = per_axis(axes, 0, layer, "padding", options.padding);
  if (!options.stride.empty()) per_axis(axes, 1, layer, "stride", options.stride);
  for (int64_t axis = 0; axis < axes; ++axis) {
    check(margin[axis] <= kernel[axis] / 2, "{}: padding {} is more than half of kernel_size {}",
          layer, margin, kernel);
  }
  if constexpr (std::is_same_v<Options, MaxPoolOptions>) {
    per_axis(axes, 1, layer, "dilation", options.dilation);
  } else {
    check(options.divisor_override != 0, "{}: divisor_override must not be 0", layer);
  }
}

void check_output_size(std::string_view kind, int axes, const Ints& output_size) {
  per_axis(axes, 1, format_message("{}{}d", kind, axes), "output_size", output_size);
}

}  // namespace

template <int kAxes>
MaxPool<kAxes>::MaxPool(const Ints& kernel_size, const MaxPoolOptions& options)
    : MaxPool::OpLayer(for_axes(kAxes, max_pool1d, max_pool2d, max_pool3d), kernel_size, options) {
  check_window("MaxPool", kAxes, kernel_size, options);
}

template <int kAxes>
Layer::Role MaxPool<kAxes>::role() const {
  // A dilated window can miss the input altogether. It gives -inf, which a later ReLU would change.
  const auto& [kernel_size, options] = this->settings();
  return std::ranges::max(options.dilation) > 1
             ? Layer::Role::Other
             : this->template if_exactly<MaxPool>(Layer::Role::CommutesWithReLU);
}

template <int kAxes>
bool MaxPool<kAxes>::join(ConvChain& chain) {
  const auto& [kernel_size, options] = this->settings();
  return chain.add_max_pool(kAxes, kernel_size, options);
}

template <int kAxes>
MinPool<kAxes>::MinPool(const Ints& kernel_size, const MaxPoolOptions& options)
    : MinPool::OpLayer(for_axes(kAxes, min_pool1d, min_pool2d, min_pool3d), kernel_size, options) {
  check_window("MinPool", kAxes, kernel_size, options);
}

template <int kAxes>
AvgPool<kAxes>::AvgPool(const Ints& kernel_size, const AvgPoolOptions& options)
    : AvgPool::OpLayer(for_axes(kAxes, avg_pool1d, avg_pool2d, avg_pool3d), kernel_size, options) {
  check_window("AvgPool", kAxes, kernel_size, options);
}

template <int kAxes>
AdaptiveMaxPool<kAxes>::AdaptiveMaxPool(const Ints& output_size)
    : AdaptiveMaxPool::OpLayer(
          for_axes(kAxes, adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d),
          output_size) {
  check_output_size("AdaptiveMaxPool", kAxes, output_size);
}

template <int kAxes>
AdaptiveAvgPool<kAxes>::AdaptiveAvgPool(const Ints& output_size)
    : AdaptiveAvgPool::OpLayer(
          for_axes(kAxes, adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d),
          output_size) {
  check_output_size("AdaptiveAvgPool", kAxes, output_size);
}

template class MaxPool<1>;
template class MaxPool<2>;
template class MaxPool<3>;
template struct MinPool<1>;
template struct MinPool<2>;
template struct MinPool<3>;
template struct AvgPool<1>;
template struct AvgPool<2>;
template struct AvgPool<3>;
template struct AdaptiveMaxPool<1>;
template struct AdaptiveMaxPool<2>;
template struct AdaptiveMaxPool<3>;
template struct AdaptiveAvgPool<1>;
template struct AdaptiveAvgPool<2>;
template struct AdaptiveAvgPool<3>;

}  // namespace spool::nn
