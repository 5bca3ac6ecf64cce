#include "support/op_table.hpp"

namespace spool::test {
namespace {

// A row whose result has `shape`, and at each index holds the input at `source(index)`.
void add_rearranged(OpTable& table, const std::string& op, const Shape& input,
                    const std::function<Tensor(const Tensor&)>& run, const Shape& shape,
                    const std::function<Index(const Index&)>& source) {
  table.add({op,
             to_string(input) + " to " + to_string(shape),
             {input},
             [run](const Inputs& in) { return run(in[0]); },
             [=](const Refs& in) {
               return generate(shape, [&](const Index& i) { return in[0][source(i)]; });
             }});
}

// A row whose result has `shape` and the input's elements in row-major order.
void add_regrouped(OpTable& table, const std::string& op, const Shape& input,
                   const std::function<Tensor(const Tensor&)>& run, const Shape& shape) {
  table.add({op,
             to_string(input) + " to " + to_string(shape),
             {input},
             [run](const Inputs& in) { return run(in[0]); },
             [shape](const Refs& in) {
               Ref result = in[0];
               result.shape = shape;
               return result;
             }});
}

void add_views(OpTable& table) {
  using X = const Tensor&;
  using I = const Index&;
  add_regrouped(table, "reshape", {2, 3, 4}, [](X x) { return reshape(x, {4, -1}); }, {4, 6});
  add_regrouped(table, "reshape", {2, 6, 4}, [](X x) { return reshape(x, {2, 2, 3, 1, 4}); },
                {2, 2, 3, 1, 4});
  add_regrouped(table, "reshape", {0, 3}, [](X x) { return reshape(x, {3, 0}); }, {3, 0});
  add_regrouped(table, "flatten", {3, 40, 6, 7}, [](X x) { return flatten(x, 1); }, {3, 1680});
  add_regrouped(table, "flatten", {}, [](X x) { return flatten(x); }, {1});
  add_regrouped(table, "squeeze", {1, 3, 1}, [](X x) { return squeeze(x); }, {3});
  add_regrouped(table, "squeeze", {1, 3, 1}, [](X x) { return squeeze(x, -1); }, {1, 3});
  add_regrouped(table, "unsqueeze", {2, 3}, [](X x) { return unsqueeze(x, -2); }, {2, 1, 3});
  add_regrouped(table, "clone", {2, 3}, clone, {2, 3});
  add_regrouped(table, "contiguous", {37, 70}, contiguous, {37, 70});
  add_rearranged(
      table, "transpose", {2, 3, 4}, [](X x) { return transpose(x); }, {4, 3, 2},
      [](I i) { return Index{i[2], i[1], i[0]}; });
  add_rearranged(
      table, "transpose", {2, 3, 4}, [](X x) { return transpose(x, -1, 1); }, {2, 4, 3},
      [](I i) { return Index{i[0], i[2], i[1]}; });
  add_rearranged(
      table, "permute", {2, 3, 4}, [](X x) { return permute(x, {2, 0, 1}); }, {4, 2, 3},
      [](I i) { return Index{i[1], i[2], i[0]}; });
  add_rearranged(
      table, "movedim", {2, 3, 4}, [](X x) { return movedim(x, 0, -1); }, {3, 4, 2},
      [](I i) { return Index{i[2], i[0], i[1]}; });
  add_rearranged(
      table, "broadcast_to", {3, 1}, [](X x) { return broadcast_to(x, {2, 3, 4}); }, {2, 3, 4},
      [](I i) { return Index{i[1], 0}; });
  add_rearranged(
      table, "slice", {3, 9}, [](X x) { return slice(x, 1, 1, -1, 3); }, {3, 3},
      [](I i) { return Index{i[0], 1 + 3 * i[1]}; });
  add_rearranged(
      table, "slice", {5, 2}, [](X x) { return slice(x, 0, {}, {}, -2); }, {3, 2},
      [](I i) { return Index{4 - 2 * i[0], i[1]}; });
  add_rearranged(
      table, "slice", {5}, [](X x) { return slice(x, 0, 7); }, {0}, [](I i) { return i; });
  add_rearranged(
      table, "select", {3, 4}, [](X x) { return select(x, 1, -1); }, {3},
      [](I i) { return Index{i[0], 3}; });
  add_rearranged(
      table, "split", {3, 7}, [](X x) { return split(x, {2, 4, 1}, 1)[1]; }, {3, 4},
      [](I i) { return Index{i[0], i[1] + 2}; });
  add_rearranged(
      table, "split", {7, 2}, [](X x) { return split(x, 3)[2]; }, {1, 2},
      [](I i) { return Index{6, i[1]}; });

  table.add_error("reshape", [] { reshape(ones({2, 3}), {4, -1}); }, {"[2, 3]", "[4, -1]"});
  table.add_error("permute", [] { permute(ones({2, 3}), {0, 0}); }, {"twice"});
  table.add_error("transpose", [] { transpose(ones({2, 3}), 0, 2); }, {"axis 2"});
  table.add_error("broadcast_to", [] { broadcast_to(ones({2}), {3}); }, {"[2]", "[3]"});
  table.add_error("select", [] { ones({2})[2]; }, {"index 2", "[-2, 2)"});
  table.add_error("split", [] { split(ones({5}), {2, 2}); }, {"4", "[5]"});
}

void add_joins(OpTable& table) {
  table.add({"concat",
             "with an empty part",
             {{2, 3, 2, 2}, {2, 0, 2, 2}, {2, 4, 2, 2}},
             [](const Inputs& in) { return concat(in, 1); },
             [](const Refs& in) {
               return generate({2, 7, 2, 2}, [&](const Index& i) {
                 return i[1] < 3 ? in[0][i] : in[2][i.replaced(1, i[1] - 3)];
               });
             }});
  table.add({"concat",
             "a vector and a scalar",
             {{3}, kScalar},
             [](const Inputs& in) { return concat(in); },
             [](const Refs& in) {
               return generate({4}, [&](const Index& i) { return in[i[0] / 3][i]; });
             }});
  table.add({"stack",
             "on the last axis",
             {{2, 3}, {2, 3}},
             [](const Inputs& in) { return stack(in, -1); },
             [](const Refs& in) {
               return generate({2, 3, 2}, [&](const Index& i) { return in[i[2]][i.erased(2)]; });
             }});
  table.add_error("concat", [] { concat({ones({2, 3}), ones({3, 3})}, 1); }, {"[2, 3]", "[3, 3]"});
  table.add_error("stack", [] { stack({ones({2}), ones({3})}); }, {"[2]", "[3]"});
}

void add_writes(OpTable& table) {
  table.add({"copy",
             "into a column",
             {{3, 4}, {1}},
             [](const Inputs& in) {
               const Tensor y = clone(in[0]);
               copy(select(y, 1, 2), in[1]);
               return y * y;
             },
             [](const Refs& in) {
               return generate({3, 4}, [&](const Index& i) {
                 const double value = in[i[1] == 2 ? 1 : 0][i];
                 return value * value;
               });
             }});
  table.add({"operator*=",
             "one row by another",
             {{3, 4}},
             [](const Inputs& in) {
               const Tensor y = clone(in[0]);
               y[0] *= y[2];
               return y;
             },
             [](const Refs& in) {
               return generate({3, 4}, [&](const Index& i) {
                 return in[0][i] * (i[0] == 0 ? in[0][{2, i[1]}] : 1);
               });
             }});
  table.add_error("copy", [] { copy(ones({2, 3}), ones({4})); }, {"[4]", "[2, 3]"});
  table.add_error("fill", [] { fill(broadcast_to(ones({1}), {3}), 2); }, {"broadcast"});
  table.add_error("operator+=", [] { ones({2}).set_requires_grad() += 1; }, {"leaf", "NoGrad"});
  table.add_error("operator/=", [] { arange(3) /= 2; }, {"float32", "int64"});
}

const OpFamily family("shape", [](OpTable& table) {
  add_views(table);
  add_joins(table);
  add_writes(table);
});

}  // namespace
}  // namespace spool::test
