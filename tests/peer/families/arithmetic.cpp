#include "peer/family.hpp"

namespace spool::test {
namespace {

template <class Function>
using Named = std::initializer_list<std::pair<const char*, Function*>>;

const PeerFamily family("arithmetic", [](PeerOps& ops) {
  const Named<Tensor(const Tensor&)> unary{{"neg", neg},
                                           {"abs", abs},
                                           {"sign", sign},
                                           {"floor", floor},
                                           {"ceil", ceil},
                                           {"round", round},
                                           {"square", square},
                                           {"isnan", isnan},
                                           {"isinf", isinf},
                                           {"isfinite", isfinite},
                                           {"logical_not", logical_not},
                                           {"sqrt", sqrt},
                                           {"rsqrt", rsqrt},
                                           {"reciprocal", reciprocal},
                                           {"exp", exp},
                                           {"expm1", expm1},
                                           {"log", log},
                                           {"log1p", log1p},
                                           {"sin", sin},
                                           {"cos", cos},
                                           {"tan", tan},
                                           {"asin", asin},
                                           {"acos", acos},
                                           {"atan", atan},
                                           {"sinh", sinh},
                                           {"cosh", cosh},
                                           {"tanh", tanh},
                                           {"asinh", asinh},
                                           {"acosh", acosh},
                                           {"atanh", atanh},
                                           {"erf", erf},
                                           {"lgamma", lgamma},
                                           {"sigmoid", sigmoid},
                                           {"relu", relu},
                                           {"relu6", relu6},
                                           {"selu", selu},
                                           {"silu", silu},
                                           {"mish", mish},
                                           {"hardsigmoid", hardsigmoid},
                                           {"hardswish", hardswish},
                                           {"real/complex", real},
                                           {"imag/complex", imag},
                                           {"abs/complex", abs},
                                           {"conj/complex", conj}};
  const Named<Tensor(const Operand&, const Operand&)> binary{{"add", add},
                                                             {"sub", sub},
                                                             {"mul", mul},
                                                             {"div", div},
                                                             {"remainder", remainder},
                                                             {"fmod", fmod},
                                                             {"pow", pow},
                                                             {"atan2", atan2},
                                                             {"eq", eq},
                                                             {"ne", ne},
                                                             {"lt", lt},
                                                             {"le", le},
                                                             {"gt", gt},
                                                             {"ge", ge},
                                                             {"logical_and", logical_and},
                                                             {"logical_or", logical_or},
                                                             {"logical_xor", logical_xor},
                                                             {"floor_divide", floor_divide},
                                                             {"minimum", minimum},
                                                             {"maximum", maximum},
                                                             {"complex", complex},
                                                             {"add/complex", add},
                                                             {"sub/complex", sub},
                                                             {"mul/complex", mul},
                                                             {"div/complex", div}};
  const Named<Tensor(const Tensor&, const Ints&, bool)> reductions{
      {"sum", sum}, {"mean", mean},          {"min", min}, {"max", max}, {"all", all},
      {"any", any}, {"logsumexp", logsumexp}};
  for (const auto& [name, op] : unary) ops[name] = [op = op](const Args& a) { return op(a[0]); };
  for (const auto& [name, op] : binary) {
    ops[name] = [op = op](const Args& a) { return op(a[0], a[1]); };
  }
  for (const auto& [name, op] : reductions) {
    ops[name] = [op = op](const Args& a) { return op(a[0], a.ints(1), a.flag(2)); };
  }
  ops["pow/number"] = [](const Args& a) { return pow(a[0], a.real(1)); };
  ops["clamp"] = [](const Args& a) { return clamp(a[0], a.real(1), a.real(2)); };
  ops["leaky_relu"] = [](const Args& a) { return leaky_relu(a[0], a.real(1)); };
  ops["elu"] = [](const Args& a) { return elu(a[0], a.real(1)); };
  ops["softplus"] = [](const Args& a) { return softplus(a[0], a.real(1), a.real(2)); };
  ops["prelu"] = [](const Args& a) { return prelu(a[0], a[1]); };
  ops["gelu"] = [](const Args& a) { return gelu(a[0]); };
  ops["gelu/tanh"] = [](const Args& a) { return gelu(a[0], "tanh"); };
  ops["var"] = [](const Args& a) { return var(a[0], a.ints(1), {1, a.flag(2)}); };
  ops["stddev"] = [](const Args& a) { return stddev(a[0], a.ints(1), {0, a.flag(2)}); };
  ops["norm"] = [](const Args& a) { return norm(a[0], a.real(3), a.ints(1), a.flag(2)); };
  ops["softmax"] = [](const Args& a) { return softmax(a[0], a.integer(1)); };
  ops["log_softmax"] = [](const Args& a) { return log_softmax(a[0], a.integer(1)); };
  ops["prod"] = [](const Args& a) { return prod(a[0], a.integer(1)); };
  ops["argmin"] = [](const Args& a) { return argmin(a[0], a.integer(1)); };
  ops["argmax"] = [](const Args& a) { return argmax(a[0], a.integer(1)); };
  ops["cumsum"] = [](const Args& a) { return cumsum(a[0], a.integer(1)); };
  ops["cumprod"] = [](const Args& a) { return cumprod(a[0], a.integer(1)); };
});

}  // namespace
}  // namespace spool::test
