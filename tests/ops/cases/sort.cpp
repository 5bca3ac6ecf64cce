#include <algorithm>

#include "support/op_table.hpp"

namespace spool::test {
namespace {

using In = const Inputs&;
using R = const Refs&;
using I = const Index&;

// The first `count` of a matrix's elements along `dim` in stable order, or their positions.
Ref sorted(const Ref& x, int64_t dim, int64_t count, bool descending, bool positions) {
  Ref result(x.shape.replaced(dim, count));
  for_each_index(x.shape.replaced(dim, 1), [&](I i) {
    const auto value = [&](int64_t position) { return x[i.replaced(dim, position)]; };
    std::vector<std::pair<double, int64_t>> order;
    order.reserve(x.shape[dim]);
    for (int64_t k = 0; k < x.shape[dim]; ++k) {
      order.emplace_back(descending ? -value(k) : value(k), k);
    }
    std::ranges::sort(order);
    for (int64_t k = 0; k < count; ++k) {
      result[i.replaced(dim, k)] = positions ? order[k].second : value(order[k].second);
    }
  });
  return result;
}

void add_rows(OpTable& table) {
  for (const bool descending : {false, true}) {
    table.add({"sort",
               "short columns",
               {{7, 3}},
               [=](In in) { return sort(in[0], 0, descending).values; },
               [=](R in) { return sorted(in[0], 0, 7, descending, false); }});
    table.add({"topk",
               "a few of many",
               {{2, 60}},
               [=](In in) { return topk(in[0], 3, -1, descending).values; },
               [=](R in) { return sorted(in[0], 1, 3, descending, false); }});
    table.add({"topk",
               "ties",
               {integers(-3, 3, {2, 200})},
               [=](In in) { return topk(in[0], 40, 1, descending).indices; },
               [=](R in) { return sorted(in[0], 1, 40, descending, true); }});
    for (const Input& input : {constant(-2, 2, {20, 300}), integers(-3, 3, {20, 300})}) {
      table.add({"argsort",
                 "long rows",
                 {input},
                 [=](In in) { return argsort(in[0], -1, descending); },
                 [=](R in) { return sorted(in[0], 1, 300, descending, true); }});
    }
  }
  table.add_error("sort", [] { sort(ones({2}, DType::Complex64)); }, {"complex64"});
  table.add_error("argsort", [] { argsort(ones({2}), 1); }, {"axis 1"});
  table.add_error("topk", [] { topk(ones({2}), 3); }, {"3", "[2]"});
}

const OpFamily family("sort", add_rows);

}  // namespace
}  // namespace spool::test
