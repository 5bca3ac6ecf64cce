#include <spool/io/internal/onnx/export/op.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool::io::onnx {
namespace {

template <Type kType>
Values rounding(Op& op) {
  return is_floating(op.dtype()) ? direct<kType>(op) : Values{op[0]};
}

template <Type kType, bool kNegated = false>
Values comparison(Op& op) {
  const DType common = promote_types(result_type(op.tensors[0], op.tensors[1]), DType::Int32);
  const Value y =
      op.graph.add_as(DType::Bool, kType.text,
                      {op.graph.cast(op.inputs[0], common), op.graph.cast(op.inputs[1], common)});
  return {kNegated ? op.add("Not", {y}) : y};
}

template <Type kType>
Values logical(Op& op) {
  return {op.add(kType.text, op.inputs)};
}

template <Type kType>
Values classify(Op& op) {
  const Value x = op.graph.cast(op.inputs[0], promote_types(op.inputs[0].dtype, DType::Float32));
  return {op.graph.add_as(DType::Bool, kType.text, {x})};
}

Values map_isfinite(Op& op) {
  return {op.add("Not", {op.add("Or", {classify<"IsNaN">(op)[0], classify<"IsInf">(op)[0]})})};
}

Values map_where(Op& op) {
  return {op.graph.add_as(op.dtype(), "Where", {op.inputs[0], op[1], op[2]})};
}

Values map_clamp(Op& op) {
  if (op.has(1)) return {op.add(op.flag("larger") ? "Max" : "Min", {op[0], op[1]})};
  return {op.add("Clip", {op[0], op.scalar(op.number("min")), op.scalar(op.number("max"))})};
}

Values map_pow(Op& op) {
  return {op.add("Pow", {op[0], op.has(1) ? op[1] : op.scalar(op.number("exponent"))})};
}

Values map_floor_divide(Op& op) {
  if (is_floating(op.dtype())) return {op.add("Floor", direct<"Div">(op))};
  return {op.add("Div", {op.add("Sub", {op[0], direct<"Mod">(op)[0]}), op[1]})};
}

Values map_remainder(Op& op) {
  if (!is_floating(op.dtype())) return direct<"Mod">(op);
  return {op.add("Sub", {op[0], op.add("Mul", {map_floor_divide(op)[0], op[1]})})};
}

Values map_squared_difference(Op& op) {
  const Value difference = direct<"Sub">(op)[0];
  return {op.add("Mul", {difference, difference})};
}

Values map_softplus(Op& op) {
  const Value beta = op.scalar(op.number("beta"));
  const Value scaled = op.add("Mul", {op[0], beta});
  const Value is_linear = op.add("Greater", {scaled, op.scalar(op.number("threshold"))});
  return {op.add("Where", {is_linear, op[0], op.add("Div", {op.add("Softplus", {scaled}), beta})})};
}

Values map_elu(Op& op) {
  const double alpha = op.number("alpha");
  const double scale = op.number("scale");
  if (scale == 1) return {op.add("Elu", {op[0]}, {{"alpha", alpha}})};
  return {op.add("Selu", {op[0]}, {{"alpha", alpha}, {"gamma", scale}})};
}

constexpr Mapping kMappings[] = {
    {"abs", direct<"Abs">},
    {"acos", direct<"Acos">},
    {"acosh", direct<"Acosh">},
    {"add operator+=", direct<"Add">},
    {"asin", direct<"Asin">},
    {"asinh", direct<"Asinh">},
    {"atan", direct<"Atan">},
    {"atanh", direct<"Atanh">},
    {"ceil", rounding<"Ceil">},
    {"clamp clipped_relu relu6 maximum minimum", map_clamp},
    {"cos", direct<"Cos">},
    {"cosh", direct<"Cosh">},
    {"div operator/=", direct<"Div">},
    {"elu selu", map_elu},
    {"eq logical_not", comparison<"Equal">},
    {"erf", direct<"Erf">},
    {"exp", direct<"Exp">},
    {"expm1", [](Op& op) { return Values{op.add("Sub", {op.add("Exp", {op[0]}), op.scalar(1)})}; }},
    {"floor", rounding<"Floor">},
    {"floor_divide", map_floor_divide},
    {"fmod", [](Op& op) { return Values{op.add("Mod", {op[0], op[1]}, {{"fmod", 1}})}; }},
    {"ge", comparison<"GreaterOrEqual">},
    {"gelu", direct<"Gelu">},
    {"gelu_tanh",
     [](Op& op) { return Values{op.add("Gelu", {op[0]}, {{"approximate", "tanh"}})}; }},
    {"gt", comparison<"Greater">},
    {"hardsigmoid",
     [](Op& op) { return Values{op.add("HardSigmoid", {op[0]}, {{"alpha", 1.0 / 6}})}; }},
    {"hardswish", direct<"HardSwish">},
    {"isfinite", map_isfinite},
    {"isinf", classify<"IsInf">},
    {"isnan", classify<"IsNaN">},
    {"le", comparison<"LessOrEqual">},
    {"leaky_relu",
     [](Op& op) {
       return Values{op.add("LeakyRelu", {op[0]}, {{"alpha", op.number("negative_slope")}})};
     }},
    {"log", direct<"Log">},
    {"log1p", [](Op& op) { return Values{op.add("Log", {op.add("Add", {op[0], op.scalar(1)})})}; }},
    {"logical_and", logical<"And">},
    {"logical_or", logical<"Or">},
    {"logical_xor", logical<"Xor">},
    {"lt", comparison<"Less">},
    {"mish", direct<"Mish">},
    {"mul operator*=", direct<"Mul">},
    {"ne", comparison<"Equal", true>},
    {"neg", direct<"Neg">},
    {"pow", map_pow},
    {"prelu", direct<"PRelu">},
    {"reciprocal", direct<"Reciprocal">},
    {"relu", direct<"Relu">},
    {"remainder operator%=", map_remainder},
    {"round", rounding<"Round">},
    {"rsqrt", [](Op& op) { return Values{op.add("Reciprocal", direct<"Sqrt">(op))}; }},
    {"sigmoid", direct<"Sigmoid">},
    {"sign", direct<"Sign">},
    {"silu", [](Op& op) { return Values{op.add("Mul", {op[0], op.add("Sigmoid", {op[0]})})}; }},
    {"sin", direct<"Sin">},
    {"sinh", direct<"Sinh">},
    {"softplus", map_softplus},
    {"sqrt", direct<"Sqrt">},
    {"square", [](Op& op) { return Values{op.add("Mul", {op[0], op[0]})}; }},
    {"squared_difference", map_squared_difference},
    {"sub operator-=", direct<"Sub">},
    {"tan", direct<"Tan">},
    {"tanh", direct<"Tanh">},
    {"where", map_where},
};

}  // namespace

Mappings elementwise_mappings() { return kMappings; }

}  // namespace spool::io::onnx
