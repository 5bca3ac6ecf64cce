#include <spool/io/internal/onnx/export/op.hpp>

namespace spool::io::onnx {
namespace {

bool keeps_axes(const Op& op) { return op.result_shape().size() == op.shape(0).size(); }

template <Type kType>
Values reduce(Op& op) {
  return {reduced(op, kType.text, op[0], op.dims("dims"), keeps_axes(op))};
}

template <Type kType>
Values quantify(Op& op) {
  const Value flags = op.graph.cast(op.graph.cast(op.inputs[0], DType::Bool), op.dtype());
  return {reduced(op, kType.text, flags, op.dims("dims"), keeps_axes(op))};
}

template <Type kType>
Values position(Op& op) {
  const Dims axes = op.dims("dims");
  const Value x = op.graph.cast(op.inputs[0], promote_types(op.inputs[0].dtype, DType::Int32));
  if (axes.size() == 1) {
    return {op.graph.add_as(DType::Int64, kType.text, {x},
                            {{"axis", axes[0]}, {"keepdims", int64_t{keeps_axes(op)}}})};
  }
  const Value flat = op.graph.reshape(x, {op.shape(0).product()});
  return {op.graph.reshape(op.graph.add_as(DType::Int64, kType.text, {flat}), op.result_shape())};
}

Values map_norm(Op& op) {
  const double p = op.number("p");
  if (p == 1) return reduce<"ReduceL1">(op);
  check(p == 2, "with p = {}", p);
  return reduce<"ReduceL2">(op);
}

Values map_var(Op& op) {
  const Dims axes = op.dims("dims");
  int64_t count = 1;
  for (const int64_t axis : axes) count *= op.shape(0)[axis];
  const Value centred = op.add("Sub", {op[0], reduced(op, "ReduceMean", op[0], axes)});
  const Value freedom =
      op.add("Sub", {op.graph.cast(op.graph.constant(full({}, count)), op.dtype()),
                     op.scalar(op.number("correction"))});
  return {op.add("Div", {reduced(op, "ReduceSumSquare", centred, axes, keeps_axes(op)), freedom})};
}

Values map_cumsum(Op& op) {
  return {op.add("CumSum", {op[0], op.graph.constant(full({}, op.integer("dim")))},
                 {{"exclusive", op.integer("exclusive")}, {"reverse", op.integer("reverse")}})};
}

// These ops find the positions, and another gathers the values.
Values map_order(Op& op) {
  const Values top =
      op.graph.add_all("TopK", {op.inputs[0], op.graph.list(List{op.integer("k")})},
                       {{"axis", op.integer("dim")}, {"largest", op.integer("descending")}}, 2);
  return {{top[1].name, DType::Int64}};
}

template <Type kType>
Values along_axis(Op& op) {
  return {op.add(kType.text, {op[0]}, {{"axis", op.integer("dim")}})};
}

constexpr Mapping kMappings[] = {
    {"all", quantify<"ReduceMin">},
    {"any", quantify<"ReduceMax">},
    {"argmax", position<"ArgMax">},
    {"argmin", position<"ArgMin">},
    {"argsort sort topk", map_order},
    {"cumsum", map_cumsum},
    {"log_softmax", along_axis<"LogSoftmax">},
    {"logsumexp", reduce<"ReduceLogSumExp">},
    {"max", reduce<"ReduceMax">},
    {"mean", reduce<"ReduceMean">},
    {"min", reduce<"ReduceMin">},
    {"norm", map_norm},
    {"prod", reduce<"ReduceProd">},
    {"softmax", along_axis<"Softmax">},
    {"stddev", [](Op& op) { return Values{op.add("Sqrt", map_var(op))}; }},
    {"sum", reduce<"ReduceSum">},
    {"var", map_var},
};

}  // namespace

Value reduced(const Op& op, std::string_view type, const Value& x, const Dims& axes, bool keepdim) {
  return op.add(type, {x, op.graph.list(axes)}, {{"keepdims", int64_t{keepdim}}});
}

Mappings reduction_mappings() { return kMappings; }

}  // namespace spool::io::onnx
