#include <spool/io/internal/onnx/import/operator.hpp>
#include <spool/ops/internal/conv_chain.hpp>

namespace spool::io::onnx {
namespace {

// Before opset 7, the axes of b could line up with any run of a's, and not only with the last.
std::optional<int64_t> legacy_axis(Setup& node) {
  if (node.opset >= 7) return {};
  const std::optional<int64_t> axis = node.find<int64_t>("axis");
  return node.flag("broadcast") ? axis : std::nullopt;
}

template <Tensor (*kOp)(const Operand&, const Operand&)>
Kernel binary(Setup& node) {
  return [axis = legacy_axis(node)](In in) {
    if (!axis) return kOp(in[0], in[1]);
    const int64_t rank = in[0].dim() - normalize_axis("axis", *axis, in[0].dim());
    check(in[1].dim() <= rank, "{} does not fit {} from axis {}", in[1].shape(), in[0].shape(),
          *axis);
    return kOp(in[0], reshape(in[1], in[1].shape().joined(Dims::filled(rank - in[1].dim(), 1))));
  };
}

template <Tensor (*kOp)(const Operand&, const Operand&)>
Tensor fold(In in) {
  Tensor result = in[0];
  for (std::size_t i = 1; i < in.tensors.size(); ++i) result = kOp(result, in[i]);
  return result;
}

// Integers are divided towards zero.
Tensor divide(const Operand& a, const Operand& b) {
  return is_integer(a.dtype()) ? floor_divide(a - fmod(a, b), b) : a / b;
}

// sign() gives 0 for NaN, as PyTorch does.
Tensor sign_or_nan(const Tensor& x) { return where(isnan(x), x, sign(x)); }

// A constant as a plain number, for which pow and clamp have faster formulas.
Operand simplified(const Tensor& value, const Tensor& x) {
  const bool is_plain = value.numel() == 1 && value.dim() <= x.dim() && !value.requires_grad();
  return is_plain && is_floating(x.dtype()) ? Operand(value.item<double>()) : Operand(value);
}

Tensor power(const Operand& base, const Operand& exponent) {
  const bool is_mixed = is_integer(base.dtype()) && is_floating(exponent.dtype());
  return cast(pow(cast(base, is_mixed ? DType::Float64 : base.dtype()), exponent), base.dtype());
}

Kernel map_add(Setup& node) {
  node.join = [](ConvChain& chain, In in) { return chain.add_sum_with(in[1]); };
  return binary<add>(node);
}

Kernel map_pow(Setup& node) {
  if (node.opset < 7 || !node.stored[1].defined()) return binary<power>(node);
  return [](In in) { return power(in[0], simplified(in[1], in[0])); };
}

Kernel map_clip(Setup& node) {
  const std::array fixed{node.find<double>("min"), node.find<double>("max")};
  return [fixed, stored = node.stored](In in) {
    const auto bound = [&](std::size_t i) -> std::optional<Operand> {
      if (!in[i].defined()) return fixed[i - 1];
      return stored[i].defined() ? simplified(in[i], in[0]) : Operand(in[i]);
    };
    const std::optional<Operand> low = bound(1);
    const std::optional<Operand> high = bound(2);
    return low || high ? clamp(in[0], low, high) : in[0];
  };
}

Kernel map_is_inf(Setup& node) {
  return [negative = node.flag("detect_negative", true),
          positive = node.flag("detect_positive", true)](In in) {
    return isinf(in[0]) & where(in[0] < 0, negative, positive);
  };
}

Kernel map_cast(Setup& node) {
  // These two matter only to 8-bit floats, which are refused.
  node.flag("saturate");
  node.find<std::string>("round_mode");
  if (node.has_input(1)) return [](In in) { return cast(in[0], in[1].dtype()); };
  return [dtype = node.dtype("to")](In in) { return cast(in[0], dtype); };
}

constexpr Operator kOperators[] = {
    {"Abs", "X", unary<abs>},
    {"Acos", "X", unary<acos>},
    {"Acosh", "X", unary<acosh>},
    {"Add", "XX", map_add},
    {"And", "SS", binary<logical_and>},
    {"Asin", "X", unary<asin>},
    {"Asinh", "X", unary<asinh>},
    {"Atan", "X", unary<atan>},
    {"Atanh", "X", unary<atanh>},
    {"Cast", "X", map_cast},
    {"CastLike", "XS", map_cast},
    {"Ceil", "S", unary<ceil>},
    {"Clip", "Xss", map_clip},
    {"Cos", "X", unary<cos>},
    {"Cosh", "X", unary<cosh>},
    {"Div", "XX", binary<divide>},
    {"Equal", "SS", binary<eq>},
    {"Erf", "X", unary<erf>},
    {"Exp", "X", unary<exp>},
    {"Floor", "S", unary<floor>},
    {"Greater", "SS", binary<gt>},
    {"GreaterOrEqual", "SS", binary<ge>},
    {"Identity", "X", [](Setup&) -> Kernel { return [](In in) { return in[0]; }; }},
    {"IsInf", "S", map_is_inf},
    {"IsNaN", "S", [](Setup&) -> Kernel { return [](In in) { return isnan(in[0]); }; }},
    {"Less", "SS", binary<lt>},
    {"LessOrEqual", "SS", binary<le>},
    {"Log", "X", unary<log>},
    {"Max", "X*", [](Setup&) -> Kernel { return fold<maximum>; }},
    {"Mean", "X*",
     [](Setup&) -> Kernel { return [](In in) { return fold<add>(in) / in.tensors.size(); }; }},
    {"Min", "X*", [](Setup&) -> Kernel { return fold<minimum>; }},
    {"Mod", "XS",
     [](Setup& node) { return node.flag("fmod") ? binary<fmod>(node) : binary<remainder>(node); }},
    {"Mul", "XX", binary<mul>},
    {"Neg", "X", unary<neg>},
    {"Not", "S", unary<logical_not>},
    {"Or", "SS", binary<logical_or>},
    {"Pow", "XS", map_pow},
    {"Reciprocal", "X", unary<reciprocal>},
    {"Round", "S", unary<round>},
    {"Sign", "S", unary<sign_or_nan>},
    {"Sin", "X", unary<sin>},
    {"Sinh", "X", unary<sinh>},
    {"Sqrt", "X", unary<sqrt>},
    {"Sub", "XX", binary<sub>},
    {"Sum", "X*", [](Setup&) -> Kernel { return fold<add>; }},
    {"Tan", "X", unary<tan>},
    {"Where", "SXX",
     [](Setup&) -> Kernel { return [](In in) { return where(in[0], in[1], in[2]); }; }},
    {"Xor", "SS", binary<logical_xor>},
};

}  // namespace

Operators arithmetic_operators() { return kOperators; }

}  // namespace spool::io::onnx
