// The errors that whole groups of ops share.

#include "support/op_table.hpp"

namespace spool::test {
namespace {

template <class... Arguments>
using Named = std::initializer_list<std::pair<const char*, Tensor (*)(Arguments...)>>;

const OpFamily family("misuse", [](OpTable& table) {
  for (const auto& op : Named<const Tensor&>{{"relu", relu},
                                             {"sigmoid", sigmoid},
                                             {"relu6", relu6},
                                             {"selu", selu},
                                             {"silu", silu},
                                             {"mish", mish},
                                             {"hardsigmoid", hardsigmoid},
                                             {"hardswish", hardswish},
                                             {"exp", exp},
                                             {"log", log},
                                             {"sqrt", sqrt},
                                             {"tanh", tanh},
                                             {"abs", abs},
                                             {"sign", sign},
                                             {"ceil", ceil},
                                             {"round", round},
                                             {"square", square},
                                             {"rsqrt", rsqrt},
                                             {"reciprocal", reciprocal},
                                             {"expm1", expm1},
                                             {"log1p", log1p},
                                             {"log2", log2},
                                             {"log10", log10},
                                             {"isnan", isnan},
                                             {"isinf", isinf},
                                             {"isfinite", isfinite},
                                             {"logical_not", logical_not},
                                             {"sin", sin},
                                             {"cos", cos},
                                             {"tan", tan},
                                             {"asin", asin},
                                             {"acos", acos},
                                             {"atan", atan},
                                             {"sinh", sinh},
                                             {"cosh", cosh},
                                             {"asinh", asinh},
                                             {"acosh", acosh},
                                             {"atanh", atanh},
                                             {"erf", erf},
                                             {"lgamma", lgamma}}) {
    table.add_error(op.first, [op] { op.second(tensor({"text"})); }, {"string"});
  }
  for (const auto& op :
       Named<const Operand&, const Operand&>{{"sub", sub},
                                             {"mul", mul},
                                             {"div", div},
                                             {"eq", eq},
                                             {"ne", ne},
                                             {"le", le},
                                             {"gt", gt},
                                             {"ge", ge},
                                             {"floor_divide", floor_divide},
                                             {"fmod", fmod},
                                             {"squared_difference", squared_difference},
                                             {"minimum", minimum},
                                             {"maximum", maximum},
                                             {"logical_and", logical_and},
                                             {"logical_or", logical_or},
                                             {"logical_xor", logical_xor},
                                             {"atan2", atan2}}) {
    table.add_error(op.first, [op] { op.second(ones({2}), ones({3})); }, {"[2]", "[3]"});
  }
  for (const auto& op : Named<const Tensor&, const Ints&, bool>{{"sum", sum},
                                                                {"min", min},
                                                                {"prod", prod},
                                                                {"logsumexp", logsumexp},
                                                                {"all", all},
                                                                {"any", any}}) {
    table.add_error(op.first, [op] { op.second(ones({2}), 3, false); }, {"axis 3"});
  }
  table.add_error("stddev", [] { stddev(ones({2}), 3); }, {"axis 3"});
  table.add_error("norm", [] { norm(ones({2}), 2, 3); }, {"axis 3"});
  table.add_error("log_softmax", [] { log_softmax(ones({2}), 3); }, {"axis 3"});
  table.add_error("leaky_relu", [] { leaky_relu(tensor({"text"})); }, {"string"});
  table.add_error("elu", [] { elu(tensor({"text"})); }, {"string"});
  table.add_error("step", [] { step(tensor({"text"})); }, {"string"});
  table.add_error("scaled_add", [] { scaled_add(1, ones({2}), 1, ones({3})); }, {"[2]", "[3]"});
  table.add_error("dropout", [] { dropout(ones({2}), 1.5); }, {"1.5"});
  table.add_error("max_pool3d", [] { max_pool3d(ones({2}), 1); }, {"[2]"});
  table.add_error("max_pool1d_with_indices", [] { max_pool1d_with_indices(ones({2}), 1); },
                  {"[2]"});
  table.add_error("max_pool2d_with_indices", [] { max_pool2d_with_indices(ones({2}), 1); },
                  {"[2]"});
  table.add_error("max_pool3d_with_indices", [] { max_pool3d_with_indices(ones({2}), 1); },
                  {"[2]"});
  table.add_error("min_pool2d", [] { min_pool2d(ones({2}), 1); }, {"[2]"});
  table.add_error("min_pool3d", [] { min_pool3d(ones({2}), 1); }, {"[2]"});
  table.add_error("avg_pool1d", [] { avg_pool1d(ones({2}), 1); }, {"[2]"});
  table.add_error("adaptive_max_pool1d", [] { adaptive_max_pool1d(ones({2}), 1); }, {"[2]"});
  table.add_error("adaptive_max_pool2d", [] { adaptive_max_pool2d(ones({2}), 1); }, {"[2]"});
  table.add_error("adaptive_max_pool3d", [] { adaptive_max_pool3d(ones({2}), 1); }, {"[2]"});
  table.add_error("adaptive_max_pool1d_with_indices",
                  [] { adaptive_max_pool1d_with_indices(ones({2}), 1); }, {"[2]"});
  table.add_error("adaptive_max_pool2d_with_indices",
                  [] { adaptive_max_pool2d_with_indices(ones({2}), 1); }, {"[2]"});
  table.add_error("adaptive_max_pool3d_with_indices",
                  [] { adaptive_max_pool3d_with_indices(ones({2}), 1); }, {"[2]"});
  table.add_error("adaptive_avg_pool1d", [] { adaptive_avg_pool1d(ones({2}), 1); }, {"[2]"});
  table.add_error("adaptive_avg_pool3d", [] { adaptive_avg_pool3d(ones({2}), 1); }, {"[2]"});
  table.add_error("global_max_pool", [] { global_max_pool(ones({2})); }, {"[2]"});
  table.add_error("global_min_pool", [] { global_min_pool(ones({2})); }, {"[2]"});
  table.add_error("global_avg_pool", [] { global_avg_pool(ones({2})); }, {"[2]"});
});

}  // namespace
}  // namespace spool::test
