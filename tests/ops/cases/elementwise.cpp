#include <cmath>

#include "support/op_table.hpp"

namespace spool::test {
namespace {

void add_rows(OpTable& table) {
  table.add_unary("neg", neg, [](double x) { return -x; });
  table.add_unary("exp", exp, [](double x) { return std::exp(x); });
  table.add_unary("log", log, [](double x) { return std::log(x); }, 0.1, 5);
  table.add_unary("sqrt", sqrt, [](double x) { return std::sqrt(x); }, 0.1, 5);
  table.add_unary("tanh", tanh, [](double x) { return std::tanh(x); });
  table.add_unary("relu", relu, [](double x) { return std::max(x, 0.0); });
  table.add_unary("sigmoid", sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); });

  table.add_binary("add", add, std::plus());
  table.add_binary("sub", sub, std::minus());
  table.add_binary("mul", mul, std::multiplies());
  table.add_binary("div", div, std::divides(), 0.5, 3);
  table.add_binary("eq", eq, std::equal_to());
  table.add_binary("ne", ne, std::not_equal_to());
  table.add_binary("lt", lt, std::less());
  table.add_binary("le", le, std::less_equal());
  table.add_binary("gt", gt, std::greater());
  table.add_binary("ge", ge, std::greater_equal());
  table.add(
      {"mul",
       "many tiles",
       {{3, 130, 170}, {130, 1}},
       [](const Inputs& in) { return in[0] * in[1]; },
       [](const Refs& in) { return elementwise(in, [](const auto& x) { return x[0] * x[1]; }); }});
  table.add({"where",
             "one condition per row",
             {flags({6, 1}), {6, 5}, {5}},
             [](const Inputs& in) { return where(in[0], in[1], in[2]); },
             [](const Refs& in) {
               return elementwise(in, [](const auto& x) { return x[0] != 0 ? x[1] : x[2]; });
             }});

  table.add_error("add", [] { ones({2, 3}) + ones({4}); }, {"[2, 3]", "[4]"});
  table.add_error("neg", [] { neg(ones({2}, DType::Bool)); }, {"bool"});
  table.add_error("lt", [] { lt(ones({2}, DType::Complex64), 1); }, {"complex64"});
  table.add_error("where", [] { where(ones({2}), 1, 2); }, {"float32", "bool"});
}

const OpFamily family("elementwise", add_rows);

}  // namespace
}  // namespace spool::test
