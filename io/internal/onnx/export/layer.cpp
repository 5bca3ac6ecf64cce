#include <cmath>
#include <spool/io/internal/onnx/export/op.hpp>

namespace spool::io::onnx {
namespace {

Dims spatial(const Shape& shape) { return shape.slice(2, shape.size()); }

Values map_linear(Op& op) {
  if (op.shape(0).size() == 2)
    return {op.activated(op.add("Gemm", {op[0], op[1], op[2]}, {{"transB", 1}}))};
  const Value product = op.add("MatMul", {op[0], op.add("Transpose", {op[1]})});
  return {op.activated(op.has(2) ? op.add("Add", {product, op[2]}) : product)};
}

// The attributes of a convolution from `wide` to `narrow`, or of its transpose. The op keeps only
// the padding at the start of each axis; that at the end follows from the sizes.
AttributeMap convolution(Op& op, const Dims& wide, const Dims& narrow, bool is_transposed) {
  const Dims kernel = spatial(op.shape(1));
  const Dims stride = op.dims("stride");
  const Dims dilation = op.dims("dilation");
  List pads = to_list(op.dims("padding"));
  List uncovered;
  for (int64_t i = 0; i < kernel.size(); ++i) {
    const int64_t after =
        (narrow[i] - 1) * stride[i] + (kernel[i] - 1) * dilation[i] + 1 - pads[i] - wide[i];
    // Runtimes have their fastest kernels for even padding.
    const bool may_be_even = !is_transposed && pads[i] >= after && pads[i] < after + stride[i];
    pads.push_back(may_be_even ? pads[i] : std::max<int64_t>(after, 0));
    uncovered.push_back(pads.back() - after);
  }
  AttributeMap attributes{{"kernel_shape", to_list(kernel)},
                          {"strides", to_list(stride)},
                          {"dilations", to_list(dilation)},
                          {"pads", pads},
                          {"group", op.integer("groups")}};
  if (is_transposed) attributes.emplace("output_padding", uncovered);
  return attributes;
}

Values map_conv(Op& op) {
  const AttributeMap attributes =
      convolution(op, spatial(op.shape(0)), spatial(op.result_shape()), false);
  return {op.activated(op.add("Conv", {op[0], op[1], op[2]}, attributes))};
}

// Its inputs are those of the convolution's gradient: nothing, the weight and x.
Values map_conv_transpose(Op& op) {
  const AttributeMap attributes =
      convolution(op, spatial(op.result_shape()), spatial(op.shape(2)), true);
  return {op.add("ConvTranspose", {op[2], op[1]}, attributes)};
}

template <bool kAverage>
Values sliding_pool(Op& op) {
  const Dims kernel = op.dims("kernel_size");
  const Dims dilation = op.dims("dilation");
  const AvgPoolOptions options{op.dims("stride"), op.dims("padding"), op.flag("ceil_mode"),
                               op.flag("count_include_pad")};
  AttributeMap attributes{{"kernel_shape", to_list(kernel)},
                          {"strides", to_list(options.stride)},
                          {"pads", to_list(options.padding.joined(options.padding))},
                          {"ceil_mode", int64_t{options.ceil_mode}}};
  if (!kAverage) {
    attributes.emplace("dilations", to_list(dilation));
    return {op.add("MaxPool", {op[0]}, attributes)};
  }
  if (std::ranges::min(options.padding) == std::ranges::max(options.padding)) {
    attributes.emplace("count_include_pad", int64_t{options.count_include_pad});
    return {op.add("AveragePool", {op[0]}, attributes)};
  }
  // ONNX Runtime 1.24 miscounts padding that differs from axis to axis, so a factor counts it.
  const Tensor plane = ones(spatial(op.shape(0)).inserted(0, 1), op.dtype());
  const Tensor shares = (kernel.size() == 2 ? avg_pool2d : avg_pool3d)(plane, kernel, options);
  return {op.add("Mul", {op.add("AveragePool", {op[0]}, attributes), op.graph.constant(shares)})};
}

template <Type kType>
Values adaptive_pool(Op& op) {
  const Dims outputs = op.dims("output_size");
  List kernel = to_list(spatial(op.shape(0)));
  for (int64_t i = 0; i < outputs.size(); ++i) {
    check(kernel[i] % outputs[i] == 0, "from {} to {}, which does not divide it",
          spatial(op.shape(0)), outputs);
    kernel[i] /= outputs[i];
  }
  return {op.add(kType.text, {op[0]}, {{"kernel_shape", kernel}, {"strides", kernel}})};
}

Values map_resize(Op& op) {
  const Dims size = op.dims("size");
  const std::string coordinates(op.get<std::string_view>("coordinates"));
  const double height = op.number("scale_height");
  const double width = op.number("scale_width");
  const AttributeMap attributes{
      {"mode", std::string(op.get<std::string_view>("mode"))},
      {"coordinate_transformation_mode", coordinates},
      {"nearest_mode", coordinates == "asymmetric" ? "floor" : "round_prefer_ceil"}};
  const auto is_whole = [&](int64_t i, double scale) {
    return std::abs(scale * static_cast<double>(op.shape(0)[i + 2]) -
                    static_cast<double>(size[i])) < 1e-9;
  };
  if (coordinates == "align_corners" || (is_whole(0, height) && is_whole(1, width))) {
    return {op.add("Resize", {op[0], {}, {}, op.graph.list(op.result_shape())}, attributes)};
  }
  const Value scales = op.graph.constant(cast(tensor({1.0, 1.0, height, width}), DType::Float32));
  return {op.add("Resize", {op[0], {}, scales}, attributes)};
}

Value over_root_mean_square(Op& op, const Value& x, const Dims& axes) {
  const Value mean_square = reduced(op, "ReduceMean", op.add("Mul", {x, x}), axes);
  return op.add("Div",
                {x, op.add("Sqrt", {op.add("Add", {mean_square, op.scalar(op.number("eps"))})})});
}

Value standardized(Op& op, const Value& x, const Dims& axes) {
  return over_root_mean_square(op, op.add("Sub", {x, reduced(op, "ReduceMean", x, axes)}), axes);
}

// Applies the weight and the bias of an op on [N, C, ...], where it has them.
Value by_channel(const Op& op, Value y) {
  const Shape shape = Dims::filled(op.shape(0).size() - 1, 1).replaced(0, op.shape(0)[1]);
  if (op.has(1)) y = op.add("Mul", {y, op.graph.reshape(op[1], shape)});
  return op.has(2) ? op.add("Add", {y, op.graph.reshape(op[2], shape)}) : y;
}

Value input_or(const Op& op, std::size_t i, const Shape& shape, double otherwise) {
  return op.has(i) ? op[i] : op.graph.constant(full(shape, otherwise, op.dtype()));
}

Values map_batch_norm(Op& op) {
  const Shape& shape = op.shape(0);
  if (op.flag("training")) {  // As one without running statistics always is.
    return {
        op.activated(by_channel(op, standardized(op, op[0], Dims::iota(shape.size()).erased(1))))};
  }
  return {op.activated(
      op.add("BatchNormalization",
             {op[0], input_or(op, 1, {shape[1]}, 1), input_or(op, 2, {shape[1]}, 0), op[3], op[4]},
             {{"epsilon", op.number("eps")}}))};
}

Values map_group_norm(Op& op) {
  const Shape& shape = op.shape(0);
  const int64_t groups = op.integer("groups");
  op.integer("channels");
  const Value grouped =
      op.graph.reshape(op[0], {shape[0], groups, shape.erased(0).product() / groups});
  return {by_channel(op, op.graph.reshape(standardized(op, grouped, {2}), shape))};
}

// The first of the last axes that layer and RMS norm take together.
int64_t first_normalized_axis(Op& op) {
  const Shape& shape = op.shape(0);
  const int64_t count = op.integer("channels");
  op.integer("groups");
  int64_t axis = shape.size() - std::max<int64_t>(op.has(1) ? op.shape(1).size() : 0, 1);
  while (shape.slice(axis, shape.size()).product() < count) --axis;
  return axis;
}

Values map_layer_norm(Op& op) {
  const int64_t axis = first_normalized_axis(op);
  const Value weight = input_or(op, 1, op.shape(0).slice(axis, op.shape(0).size()), 1);
  return {op.add("LayerNormalization", {op[0], weight, op[2]},
                 {{"axis", axis}, {"epsilon", op.number("eps")}})};
}

Values map_rms_norm(Op& op) {
  const int64_t rank = op.shape(0).size();
  const Value y =
      over_root_mean_square(op, op[0], Dims::iota(rank).slice(first_normalized_axis(op), rank));
  return {op.has(1) ? op.add("Mul", {y, op[1]}) : y};
}

constexpr Mapping kMappings[] = {
    {"adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d", adaptive_pool<"AveragePool">},
    {"adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d", adaptive_pool<"MaxPool">},
    {"avg_pool1d avg_pool2d avg_pool3d", sliding_pool<true>},
    {"batch_norm", map_batch_norm},
    {"conv1d conv2d conv3d", map_conv},
    {"conv_transpose1d conv_transpose2d conv_transpose3d", map_conv_transpose},
    {"group_norm instance_norm", map_group_norm},
    {"interpolate resize_bilinear resize_nearest", map_resize},
    {"layer_norm", map_layer_norm},
    {"linear", map_linear},
    {"matmul", direct<"MatMul">},
    {"max_pool1d max_pool2d max_pool3d min_pool1d min_pool2d min_pool3d", sliding_pool<false>},
    {"rms_norm", map_rms_norm},
};

}  // namespace

Mappings layer_mappings() { return kMappings; }

}  // namespace spool::io::onnx
