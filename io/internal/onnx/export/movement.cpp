#include <spool/io/internal/onnx/export/op.hpp>

namespace spool::io::onnx {
namespace {

Value expanded(const Op& op, const Value& x, const Shape& shape) {
  return op.add("Expand", {x, op.graph.list(shape)});
}

// The value is the last input, both of ops that make a tensor and of those that overwrite one.
Values map_fill(Op& op) {
  const Value value = op.graph.cast(op.inputs.back(), op.results[0].dtype());
  return {expanded(op, value, op.result_shape())};
}

Values map_arange(Op& op) {
  const bool is_exact = std::ranges::all_of(op.inputs, is_integer, &Value::dtype);
  Values bounds;
  for (const Value& bound : op.inputs) {
    bounds.push_back(
        op.graph.reshape(op.graph.cast(bound, is_exact ? DType::Int64 : DType::Float64), {}));
  }
  return {op.add("Range", bounds)};
}

Values map_permute(Op& op) {
  const Dims order = op.dims("dims");
  return {order.empty() ? op.inputs[0]
                        : op.add("Transpose", op.inputs, {{"perm", to_list(order)}})};
}

Value sliced(const Op& op, const Value& x, int64_t axis, int64_t start, int64_t end, int64_t step) {
  Recording& g = op.graph;
  return op.add(
      "Slice", {x, g.list(List{start}), g.list(List{end}), g.list(List{axis}), g.list(List{step})});
}

// The axis that a slice or a split cuts.
int64_t cut_axis(Op& op) {
  const int64_t axis = op.integer("dim");
  if (op.flag("is_clamped")) op.graph.clamping_sizes.push_back(op.shape(0)[axis]);
  return axis;
}

Values map_slice(Op& op) {
  const int64_t start = op.integer("start");
  const int64_t count = op.integer("count");
  const int64_t step = op.integer("step");
  const int64_t axis = cut_axis(op);
  if (count == 0) return {sliced(op, op.inputs[0], axis, 0, 0, 1)};
  const int64_t end = start + (count - 1) * step + (step > 0 ? 1 : -1);
  return {sliced(op, op.inputs[0], axis, start, end < 0 ? INT64_MIN : end, step)};
}

Values map_flip(Op& op) {
  Value x = op.inputs[0];
  for (const int64_t axis : op.dims("dims")) x = sliced(op, x, axis, -1, INT64_MIN, -1);
  return {x};
}

Value selected(const Op& op, int64_t axis, int64_t index) {
  return op.add("Gather", {op.inputs[0], op.graph.constant(full({}, index))}, {{"axis", axis}});
}

Values map_unstack(Op& op) {
  const int64_t axis = op.integer("dim");
  Values parts;
  while (parts.size() < op.results.size()) parts.push_back(selected(op, axis, std::ssize(parts)));
  return parts;
}

Values map_split(Op& op) {
  const int64_t axis = cut_axis(op);
  List sizes;
  for (const Tensor& part : op.results) sizes.push_back(part.size(axis));
  return op.graph.add_all("Split", {op.inputs[0], op.graph.list(sizes)}, {{"axis", axis}},
                          sizes.size());
}

Values map_concat(Op& op) {
  Values parts;
  for (const Value& part : op.inputs) parts.push_back(op.graph.cast(part, op.results[0].dtype()));
  return {op.add("Concat", parts, {{"axis", op.integer("dim")}})};
}

template <int64_t kUpper>
Values triangle(Op& op) {
  const Value diagonal = op.graph.constant(full({}, op.integer("diagonal")));
  return {op.add("Trilu", {op.inputs[0], diagonal}, {{"upper", kUpper}})};
}

Values map_pad(Op& op) {
  List pads = to_list(op.dims("before"));
  for (const int64_t after : op.dims("after")) pads.push_back(after);
  std::string mode(op.get<std::string_view>("mode"));
  if (mode == "replicate") mode = "edge";
  if (mode == "circular") mode = "wrap";
  return {op.add("Pad", {op[0], op.graph.list(pads), op[1]}, {{"mode", mode}})};
}

Values map_embedding(Op& op) {
  op.integer("padding_idx");  // Concerns only the gradient.
  return {op.add("Gather", {op.inputs[1], op.inputs[0]})};
}

// The index of these two is a vector that picks whole slices, or else picks one element for each.
Values map_gather(Op& op) {
  return {op.add(op.shape(1).size() == 1 ? "Gather" : "GatherElements", op.inputs,
                 {{"axis", op.integer("dim")}})};
}

template <Type kReduction>
Values scatter(Op& op) {
  const int64_t axis = op.integer("dim");
  Shape picked = op.shape(1);
  Value index = op.inputs[1];
  if (picked.size() == 1) {
    const Shape along_axis = Dims::filled(op.shape(0).size(), 1).replaced(axis, picked[0]);
    picked = op.shape(0).replaced(axis, picked[0]);
    index = expanded(op, op.graph.reshape(index, along_axis), picked);
  }
  return {op.add("ScatterElements", {op[0], index, expanded(op, op[2], picked)},
                 {{"axis", axis}, {"reduction", kReduction.text}})};
}

constexpr Mapping kMappings[] = {
    {"arange", map_arange},
    {"broadcast_to", [](Op& op) { return Values{expanded(op, op.inputs[0], op.dims("shape"))}; }},
    {"cast clone contiguous", [](Op& op) { return op.inputs; }},
    {"concat", map_concat},
    {"copy fill operator= full full_like ones ones_like zeros zeros_like", map_fill},
    {"embedding", map_embedding},
    {"flip", map_flip},
    {"gather gather_nd index_select repeat_interleave", map_gather},
    {"index_add scatter_add scatter_nd unsorted_segment_sum", scatter<"add">},
    {"one_hot", [](Op& op) { return op.has(1) ? scatter<"none">(op) : map_fill(op); }},
    {"pad", map_pad},
    {"permute", map_permute},
    {"reshape", [](Op& op) { return Values{op.graph.reshape(op.inputs[0], op.dims("shape"))}; }},
    {"scatter", scatter<"none">},
    {"select", [](Op& op) { return Values{selected(op, op.integer("dim"), op.integer("index"))}; }},
    {"slice", map_slice},
    {"split", map_split},
    {"tril", triangle<0>},
    {"triu", triangle<1>},
    {"unstack", map_unstack},
};

}  // namespace

Mappings movement_mappings() { return kMappings; }

}  // namespace spool::io::onnx
