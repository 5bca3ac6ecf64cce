#include <spool/core/internal/arithmetic.hpp>
#include <spool/ops/internal/checks.hpp>
#include <spool/ops/internal/plans.hpp>

namespace spool {
namespace {

template <class Options>
kernels::ConvGeometry geometry_of(std::string_view op, const Shape& x, const Shape& weight,
                                  const Options& options) {
  const int64_t rank = x.size() - 2;
  check(options.groups > 0 && weight[0] % options.groups == 0,
        "{}: the first axis of weight {} does not divide into {} groups", op, weight,
        options.groups);
  check(weight.product() > 0 && x.erased(0).product() > 0,
        "{}: input {} or weight {} is empty; only the batch may be", op, x, weight);
  return {.x = {},
          .weight = weight,
          .y = {},
          .stride = per_axis(op, "stride", options.stride, rank, 1),
          .dilation = per_axis(op, "dilation", options.dilation, rank, 1),
          .padding = per_axis(op, "padding", options.padding.before, rank, 0),
          .groups = options.groups};
}

void check_bias(std::string_view op, const Tensor& bias, const Tensor& weight, int64_t outputs) {
  if (!bias.defined()) return;
  check(bias.shape() == Shape{outputs},
        "{}: bias {} does not fit weight {}, which gives {} channels", op, bias.shape(),
        weight.shape(), outputs);
}

}  // namespace

kernels::ConvGeometry plan_conv(std::string_view op, const Shape& x, const Tensor& filters,
                                const Tensor& bias, const ConvOptions& options) {
  const Shape& weight = filters.shape();
  check_bias(op, bias, filters, weight[0]);
  kernels::ConvGeometry g = geometry_of(op, x, weight, options);
  g.x = x;
  g.y = {x[0], weight[0]};
  check(x[1] == weight[1] * g.groups,
        "{}: input {} has {} channels, but weight {} with groups = {} expects {}", op, x, x[1],
        weight, g.groups, weight[1] * g.groups);
  const Dims after = per_axis(op, "padding", options.padding.after, g.stride.size(), 0);
  for (int64_t i = 0; i < g.stride.size(); ++i) {
    const int64_t size = x[i + 2];
    const int64_t reach = (weight[i + 2] - 1) * g.dilation[i] + 1;
    int64_t padded = size + g.padding[i] + after[i];
    if (options.padding.same) {
      padded = std::max(size, (ceil_div(size, g.stride[i]) - 1) * g.stride[i] + reach);
      g.padding[i] = (padded - size) / 2;
    }
    check(
        reach <= padded,
        "{}: weight {} with dilation {} spans {} on axis {}, but input {} has only {} with padding",
        op, weight, g.dilation, reach, i + 2, x, padded);
    g.y.push_back((padded - reach) / g.stride[i] + 1);
  }
  check_shape(g.y);
  return g;
}

kernels::ConvGeometry plan_conv_transpose(std::string_view op, const Shape& y,
                                          const Tensor& filters, const Tensor& bias,
                                          const ConvTransposeOptions& options) {
  const Shape& weight = filters.shape();
  kernels::ConvGeometry g = geometry_of(op, y, weight, options);
  g.y = y;
  check(y[1] == weight[0], "{}: input {} has {} channels, but weight {} expects {}", op, y, y[1],
        weight, weight[0]);
  const Dims after = per_axis(op, "padding", options.padding.after, g.stride.size(), 0);
  const Dims extra = per_axis(op, "output_padding", options.output_padding, g.stride.size(), 0);
  g.x = {y[0], weight[1] * g.groups};
  for (int64_t i = 0; i < g.stride.size(); ++i) {
    check(extra[i] < std::max(g.stride[i], g.dilation[i]),
          "{}: output_padding {} must be less than stride {} or dilation {}", op, extra, g.stride,
          g.dilation);
    const int64_t whole = (y[i + 2] - 1) * g.stride[i] + (weight[i + 2] - 1) * g.dilation[i] + 1;
    int64_t size = whole - g.padding[i] - after[i];
    if (options.padding.same) {
      size = y[i + 2] * g.stride[i];
      g.padding[i] = std::max<int64_t>(whole - size, 0) / 2;
    }
    check(size + extra[i] > 0,
          "{}: padding of {} and {} leaves nothing of the {} outputs on axis {}", op, g.padding[i],
          after[i], whole + extra[i], i + 2);
    g.x.push_back(size + extra[i]);
  }
  check_shape(g.x);
  check_bias(op, bias, filters, g.x[1]);
  return g;
}

}  // namespace spool
