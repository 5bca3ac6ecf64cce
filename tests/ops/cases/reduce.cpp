#include <cmath>
#include <numeric>

#include "support/op_table.hpp"

namespace spool::test {
namespace {

using Values = std::vector<double>;

double total(const Values& x) { return std::accumulate(x.begin(), x.end(), 0.0); }

void add_reduction(OpTable& table, const std::string& op,
                   Tensor (*run)(const Tensor&, const Ints&, bool),
                   double (*expected)(const Values&)) {
  const std::vector<std::pair<Shape, Dims>> cases{
      {{3, 4, 5}, {1}}, {{3, 4, 5}, {0, 2}}, {{3, 1, 5}, {0, 1, 2}},
      {{2, 9000}, {1}}, {{150, 300}, {0}},   {{4, 1}, {1}},
      {{}, {}},         {{0, 3}, {1}}};
  for (const auto& [shape, axes] : cases) {
    const bool keepdim = shape.size() == 2;
    table.add({op,
               to_string(shape) + " over " + to_string(axes),
               {shape},
               [run, axes = axes, keepdim](const Inputs& in) { return run(in[0], axes, keepdim); },
               [expected, axes = axes, keepdim](const Refs& in) {
                 return reduce_over(in[0], axes, keepdim, expected);
               }});
  }
  table.add_error(op, [run] { run(ones({2, 3}), 2, false); }, {"axis 2"});
}

void add_rows(OpTable& table) {
  add_reduction(table, "sum", sum, total);
  add_reduction(table, "mean", mean,
                [](const Values& x) { return total(x) / static_cast<double>(x.size()); });
  add_reduction(table, "min", min, [](const Values& x) { return std::ranges::min(x); });
  add_reduction(table, "max", max, [](const Values& x) { return std::ranges::max(x); });
  table.add({"sum",
             "of nothing",
             {{2, 0, 3}},
             [](const Inputs& in) { return sum(in[0], -2); },
             [](const Refs& /*in*/) { return Ref(Shape{2, 3}); }});
  table.add({"argmax",
             "along an axis",
             {{3, 20, 5}},
             [](const Inputs& in) { return argmax(in[0], 1); },
             [](const Refs& in) {
               return reduce_over(in[0], {1}, false, [](const Values& x) {
                 return static_cast<double>(std::ranges::max_element(x) - x.begin());
               });
             }});
  table.add({"argmin",
             "flattened",
             {{3, 4}},
             [](const Inputs& in) { return argmin(in[0]); },
             [](const Refs& in) {
               return reduce_over(in[0], {0, 1}, false, [](const Values& x) {
                 return static_cast<double>(std::ranges::min_element(x) - x.begin());
               });
             }});
  table.add_error("max", [] { max(ones({0, 3}), 0); }, {"[0, 3]", "no element"});
  table.add_error("mean", [] { mean(arange(3)); }, {"int64"});
}

const OpFamily family("reduce", add_rows);

}  // namespace
}  // namespace spool::test
