#include "support/op_table.hpp"

namespace spool::test {
namespace {

using In = const Inputs&;
using R = const Refs&;
using I = const Index&;

int64_t whole(double value) { return static_cast<int64_t>(value); }

// `x` with `value(i)` put at, or added to, `place(i)` for each index of `shape` in turn.
Ref scattered(Ref x, const Shape& shape, const std::function<Index(I)>& place,
              const std::function<double(I)>& value, bool add) {
  for_each_index(shape, [&](I i) { x[place(i)] = (add ? x[place(i)] : 0) + value(i); });
  return x;
}

void add_gathers(OpTable& table) {
  for (const auto& [shape, dim, count] : std::vector<std::tuple<Shape, int64_t, int64_t>>{
           {{5, 3}, 0, 9}, {{2, 4, 3, 2}, 1, 7}, {{3, 5}, 1, 2}, {{4}, 0, 0}, {{9, 300}, 0, 230}}) {
    const Shape picked = shape.replaced(dim, count);
    const Input index = integers(0, shape[dim], {count});
    const auto place = [axis = dim](const Ref& rows, I i) {
      return i.replaced(axis, whole(rows[{i[axis]}]));
    };
    table.add(
        {"index_select",
         to_string(picked),
         {shape, index},
         [axis = dim](In in) { return index_select(in[0], axis, in[1]); },
         [=](R in) { return generate(picked, [&](I i) { return in[0][place(in[1], i)]; }); }});
    if (count > 100) continue;
    table.add({"index_add",
               to_string(picked),
               {shape, index, picked},
               [axis = dim](In in) { return index_add(in[0], axis, in[1], in[2]); },
               [=](R in) {
                 return scattered(
                     in[0], picked, [&](I i) { return place(in[1], i); },
                     [&](I i) { return in[2][i]; }, true);
               }});
  }
  table.add({"index_select",
             "a matrix of indices",
             {{4, 3}, integers(0, 4, {2, 5})},
             [](In in) { return index_select(in[0], -2, in[1]); },
             [](R in) {
               return generate({2, 5, 3},
                               [&](I i) { return in[0][{whole(in[1][i.erased(2)]), i[2]}]; });
             }});
  table.add({"gather",
             "a smaller index",
             {{3, 4, 5}, integers(0, 4, {2, 6, 5})},
             [](In in) { return gather(in[0], 1, in[1]); },
             [](R in) {
               return generate({2, 6, 5},
                               [&](I i) { return in[0][i.replaced(1, whole(in[1][i]))]; });
             }});
  table.add({"gather",
             "scalars",
             {kScalar, integers(0, 1, {})},
             [](In in) { return gather(in[0], 0, in[1]); },
             [](R in) { return in[0]; }});
  table.add({"gather_nd",
             "two of three axes",
             {{3, 3, 2}, integers(0, 3, {5, 2})},
             [](In in) { return gather_nd(in[0], in[1]); },
             [](R in) {
               return generate({5, 2}, [&](I i) {
                 return in[0][{whole(in[1][{i[0], 0}]), whole(in[1][{i[0], 1}]), i[1]}];
               });
             }});
  table.add({"nonzero",
             "three axes",
             {flags({3, 1, 7})},
             [](In in) { return nonzero(in[0]); },
             [](R in) {
               Ref found({0, 3});
               for_each_index(in[0].shape, [&](I i) {
                 if (in[0][i] == 0) return;
                 ++found.shape[0];
                 found.values.append_range(i);
               });
               return found;
             }});
  table.add({"operator[]",
             "a range and an index",
             {{4, 5}, integers(-5, 5, {6})},
             [](In in) { return in[0][Slice(1, {}, 2), NewAxis, in[1]]; },
             [](R in) {
               return generate({2, 1, 6}, [&](I i) {
                 return in[0][{1 + 2 * i[0], (whole(in[1][{i[2]}]) + 5) % 5}];
               });
             }});
  table.add({"strided_slice",
             "every mask",
             {{3, 2, 4, 5}},
             [](In in) {
               return strided_slice(in[0], {-1, 0, 0, 9, 3}, {0, 0, 0, 2, 9}, {1, 1, 1, 1, -2},
                                    {0b1000, 0b10000, 0b10, 0b100, 0b1});
             },
             [](R in) {
               return generate({2, 1, 2, 2},
                               [&](I i) { return in[0][{2, i[0], i[2], 3 - 2 * i[3]}]; });
             }});

  table.add_error("index_select", [] { index_select(ones({3}), 0, tensor({0, 3})); },
                  {"index 3", "[0, 3)"});
  table.add_error("index_select", [] { index_select(ones({3}), 0, tensor({-1})); }, {"index -1"});
  table.add_error("index_select", [] { index_select(ones({0}), 0, tensor({0})); }, {"[0, 0)"});
  table.add_error("index_select", [] { index_select(ones({3}), 0, ones({1})); }, {"float32"});
  table.add_error("index_add", [] { index_add(ones({3}), 0, arange(2), ones({3})); },
                  {"[3]", "[2]"});
  table.add_error("gather", [] { gather(ones({2, 2}), 0, tensor({0, 0, 0}, {1, 3})); },
                  {"[1, 3]", "[2, 2]"});
  table.add_error("gather", [] { gather(ones({2}), 0, tensor({INT64_MIN})); }, {"[0, 2)"});
  table.add_error("gather_nd", [] { gather_nd(ones({2, 5}), tensor({2, 0})); },
                  {"index 2", "[0, 2)"});
  table.add_error("gather_nd", [] { gather_nd(ones({2}), tensor({0, 0})); }, {"[2]"});
  table.add_error("nonzero", [] { nonzero(tensor({"a"})); }, {"string"});
  table.add_error("operator[]", [] { ones({2})[0, 0]; }, {"too many", "[2]"});
  table.add_error("operator[]", [] { ones({2})[Ellipsis, Ellipsis]; }, {"one ellipsis"});
  table.add_error("operator[]", [] { ones({2})[tensor({-3})]; }, {"index -3", "[-2, 2)"});
  table.add_error("operator[]", [] { ones({2})[ones({3}, DType::Bool)]; }, {"[3]", "[2]"});
  table.add_error("operator[]", [] { ones({2})[ones({2})]; }, {"float32"});
  table.add_error("operator[]", [] { ones({3, 3})[arange(2), arange(3)]; }, {"[2]", "[3]"});
  table.add_error("strided_slice", [] { strided_slice(ones({2}), {0}, {1}, {0}); }, {"zero"});
  table.add_error("strided_slice", [] { strided_slice(ones({2}), {0}, {}); }, {"1, 0 and 0"});
}

void add_scatters(OpTable& table) {
  for (const bool add : {false, true}) {
    const std::string op = add ? "scatter_add" : "scatter";
    for (const Shape& source : {Shape{3, 7, 4}, Shape{}}) {
      table.add({op,
                 "duplicates, from " + to_string(source),
                 {{3, 4, 5}, integers(0, 4, {2, 6, 4}), source},
                 [add](In in) { return (add ? scatter_add : scatter)(in[0], -2, in[1], in[2]); },
                 [add](R in) {
                   return scattered(
                       in[0], in[1].shape, [&](I i) { return i.replaced(1, whole(in[1][i])); },
                       [&](I i) { return in[2][i]; }, add);
                 }});
    }
  }
  table.add({"scatter_nd",
             "duplicates",
             {integers(0, 2, {7, 2}), {7, 3}},
             [](In in) { return scatter_nd(in[0], in[1], {2, 4, 3}); },
             [](R in) {
               const auto place = [&](I i) {
                 return Index{whole(in[0][{i[0], 0}]), whole(in[0][{i[0], 1}]), i[1]};
               };
               return scattered(Ref({2, 4, 3}), {7, 3}, place, [&](I i) { return in[1][i]; }, true);
             }});
  table.add({"scatter_nd",
             "a vector of indices",
             {integers(0, 4, {5}), {5}},
             [](In in) { return scatter_nd(in[0], in[1], {4}); },
             [](R in) {
               return scattered(
                   Ref(Shape{4}), {5}, [&](I i) { return Index{whole(in[0][i])}; },
                   [&](I i) { return in[1][i]; }, true);
             }});
  table.add({"sparse_to_dense",
             "duplicates",
             {integers(0, 3, {7, 2}), {7}, kScalar},
             [](In in) { return sparse_to_dense(in[0], in[1], {3, 4}, in[2]); },
             [](R in) {
               const auto place = [&](I i) {
                 return Index{whole(in[0][{i[0], 0}]), whole(in[0][{i[0], 1}])};
               };
               return scattered(
                   Ref({3, 4}, in[2].values[0]), {7}, place, [&](I i) { return in[1][i]; }, false);
             }});
  table.add({"unsorted_segment_sum",
             "negative ids",
             {{9, 3}, integers(-2, 3, {9})},
             [](In in) { return unsorted_segment_sum(in[0], in[1], 4); },
             [](R in) {
               Ref sums({4, 3});
               for_each_index({9, 3}, [&](I i) {
                 if (const int64_t id = whole(in[1][{i[0]}]); id >= 0) sums[{id, i[1]}] += in[0][i];
               });
               return sums;
             }});
  table.add({"masked_fill",
             "one flag per row",
             {{4, 3}, flags({4, 1}), kScalar},
             [](In in) { return masked_fill(in[0], in[1], in[2]); },
             [](R in) {
               return elementwise(in, [](const auto& x) { return x[1] != 0 ? x[2] : x[0]; });
             }});

  table.add_error("scatter", [] { scatter(ones({3}), 0, tensor({5}), 1); }, {"index 5", "[0, 3)"});
  table.add_error("scatter", [] { scatter(ones({3}), 0, arange(3), ones({2})); }, {"[2]", "[3]"});
  table.add_error("scatter_add", [] { scatter_add(ones({3}), 0, arange(3), arange(3)); },
                  {"float32", "int64"});
  const auto add_scatter_nd_error = [&](const Tensor& indices, const Shape& updates,
                                        const Shape& shape,
                                        const std::vector<std::string_view>& fragments) {
    table.add_error("scatter_nd", [=] { scatter_nd(indices, ones(updates), shape); }, fragments);
  };
  add_scatter_nd_error(ones({2, 1}), {2}, {4}, {"[2, 1]", "[2]", "[4]", "float32"});
  add_scatter_nd_error(tensor({0, 4}, {2, 1}), {2}, {4}, {"[2, 1]", "[2]", "[4]", "index 4"});
  add_scatter_nd_error(tensor({0}, {}), {2}, {4}, {"[]", "[2]", "[4]"});
  add_scatter_nd_error(tensor({0}), {}, {4}, {"[1]", "[]", "[4]"});
  add_scatter_nd_error(tensor({0}), {1}, {}, {"[1]", "[]"});
  add_scatter_nd_error(tensor({0, 0}, {1, 2}), {1}, {4}, {"[1, 2]", "[1]", "[4]"});
  add_scatter_nd_error(tensor({0, 1}), {2, 3}, {4, 5}, {"[2]", "[2, 3]", "[4, 5]"});
  table.add_error("sparse_to_dense", [] { sparse_to_dense(arange(2), 1, {2, 2}); },
                  {"[2]", "[2, 2]"});
  table.add_error("unsorted_segment_sum", [] { unsorted_segment_sum(ones({3}), arange(3), 2); },
                  {"id 2", "[0, 2)"});
  table.add_error("masked_fill", [] { masked_fill(ones({3}), ones({3}), 0); }, {"float32"});
  table.add_error("masked_fill", [] { masked_fill(ones({3}), ones({2}) > 0, 0); }, {"[3]", "[2]"});
}

const OpFamily family("index", [](OpTable& table) {
  add_gathers(table);
  add_scatters(table);
});

}  // namespace
}  // namespace spool::test
