#include <spool/nn/internal/options.hpp>
#include <spool/nn/pool.hpp>

namespace spool::nn {
namespace {

using detail::per_axis;

void check_window(std::string_view layer, int64_t axes, const Ints& kernel_size, const Ints& stride,
                  const Ints& padding) {
  const Dims kernel = per_axis(axes, 1, layer, "kernel_size", kernel_size);
  const Dims margin = per_axis(axes, 0, layer, "padding", padding);
  if (!stride.empty()) per_axis(axes, 1, layer, "stride", stride);
  for (int64_t axis = 0; axis < axes; ++axis) {
    check(margin[axis] <= kernel[axis] / 2, "{}: padding {} is more than half of kernel_size {}",
          layer, margin, kernel);
  }
}

}  // namespace

MaxPool2d::MaxPool2d(const Ints& kernel_size, const MaxPoolOptions& options)
    : kernel_size_(kernel_size), options_(options) {
  check_window("MaxPool2d", 2, kernel_size, options.stride, options.padding);
  per_axis(2, 1, "MaxPool2d", "dilation", options.dilation);
}

Tensor MaxPool2d::forward(const Tensor& x) { return max_pool2d(x, kernel_size_, options_); }

Layer::Role MaxPool2d::role() const {
  // A dilated window can miss the input altogether. It gives -inf, which a later ReLU would change.
  const bool is_dilated = options_.dilation.product() > 1;
  return is_dilated ? Role::Other : if_exactly<MaxPool2d>(Role::CommutesWithReLU);
}

std::unique_ptr<Module> MaxPool2d::rebuild() const {
  return std::make_unique<MaxPool2d>(kernel_size_, options_);
}

AvgPool2d::AvgPool2d(const Ints& kernel_size, const AvgPoolOptions& options)
    : kernel_size_(kernel_size), options_(options) {
  check_window("AvgPool2d", 2, kernel_size, options.stride, options.padding);
}

Tensor AvgPool2d::forward(const Tensor& x) { return avg_pool2d(x, kernel_size_, options_); }

std::unique_ptr<Module> AvgPool2d::rebuild() const {
  return std::make_unique<AvgPool2d>(kernel_size_, options_);
}

AdaptiveAvgPool2d::AdaptiveAvgPool2d(const Ints& output_size)
    : output_size_(per_axis(2, 1, "AdaptiveAvgPool2d", "output_size", output_size)) {}

Tensor AdaptiveAvgPool2d::forward(const Tensor& x) { return adaptive_avg_pool2d(x, output_size_); }

std::unique_ptr<Module> AdaptiveAvgPool2d::rebuild() const {
  return std::make_unique<AdaptiveAvgPool2d>(output_size_);
}

}  // namespace spool::nn
