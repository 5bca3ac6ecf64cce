#include <cmath>

#include "support/op_table.hpp"

namespace spool::test {
namespace {

Ref probabilities(const Ref& x, int64_t axis) {
  const Ref totals = reduce_over(x, {axis}, true, [](const std::vector<double>& values) {
    double total = 0;
    for (const double value : values) total += std::exp(value);
    return total;
  });
  return elementwise({x, totals}, [](const auto& v) { return std::exp(v[0]) / v[1]; });
}

void add_cross_entropy(OpTable& table, const Shape& logits, const CrossEntropyOptions& options) {
  table.add({"cross_entropy",
             to_string(logits),
             {logits, integers(0, logits[1], logits.erased(1))},
             [options](const Inputs& in) { return cross_entropy(in[0], in[1], options); },
             [options](const Refs& in) {
               const Ref p = probabilities(in[0], 1);
               double total = 0;
               double counted = 0;
               Ref losses = generate(in[1].shape, [&](const Index& i) {
                 const auto target = static_cast<int64_t>(in[1][i]);
                 if (target == options.ignore_index) return 0.0;
                 ++counted;
                 total -= std::log(p[i.inserted(1, target)]);
                 return -std::log(p[i.inserted(1, target)]);
               });
               if (options.reduction == Reduction::None) return losses;
               return Ref(Shape(), options.reduction == Reduction::Sum ? total : total / counted);
             }});
}

void add_rows(OpTable& table) {
  for (const Shape& shape :
       {Shape{4, 3}, Shape{2, 37, 5}, Shape{2, 300, 19}, Shape{20, 1100}, Shape{0, 3}}) {
    table.add({"softmax",
               to_string(shape),
               {shape},
               [](const Inputs& in) { return softmax(in[0], 1); },
               [](const Refs& in) { return probabilities(in[0], 1); }});
    table.add({"log_softmax",
               to_string(shape),
               {shape},
               [](const Inputs& in) { return log_softmax(in[0], 1); },
               [](const Refs& in) {
                 return elementwise({probabilities(in[0], 1)},
                                    [](const auto& p) { return std::log(p[0]); });
               }});
  }
  add_cross_entropy(table, {9, 10}, {});
  add_cross_entropy(table, {40, 3}, {.ignore_index = 1});
  add_cross_entropy(table, {5, 37}, {.reduction = Reduction::Sum});
  add_cross_entropy(table, {2, 4, 3, 2}, {.ignore_index = 0, .reduction = Reduction::None});
  add_cross_entropy(table, {2, 4, 15, 19}, {.ignore_index = 0, .reduction = Reduction::None});
  add_cross_entropy(table, {3, 5, 16}, {.ignore_index = 2});

  table.add_error("softmax", [] { softmax(arange(3), 0); }, {"int64"});
  table.add_error("cross_entropy", [] { cross_entropy(ones({1, 3}), tensor({3})); },
                  {"class 3", "[0, 3)"});
  table.add_error("cross_entropy", [] { cross_entropy(ones({2, 3}), arange(3)); },
                  {"[3]", "[2, 3]"});
}

const OpFamily family("softmax", add_rows);

}  // namespace
}  // namespace spool::test
