#include <cmath>
#include <numeric>

#include "support/op_table.hpp"

namespace spool::test {
namespace {

// Standardises consecutive runs of `length` elements.
Ref standardized(Ref x, int64_t length, double eps, bool centered = true) {
  const auto count = static_cast<double>(length);
  for (auto run = x.values.begin(); run != x.values.end(); run += length) {
    const double mean = centered ? std::accumulate(run, run + length, 0.0) / count : 0;
    double variance = 0;
    for (int64_t i = 0; i < length; ++i) variance += std::pow(run[i] - mean, 2) / count;
    for (int64_t i = 0; i < length; ++i) run[i] = (run[i] - mean) / std::sqrt(variance + eps);
  }
  return x;
}

Ref affine(const Refs& in) {
  return elementwise(in, [](const auto& v) { return v[0] * v[1] + (v.size() > 2 ? v[2] : 0); });
}

Ref grouped(Refs in, int64_t groups) {
  const Shape shape = in[0].shape;
  in[0] = standardized(in[0], shape.erased(0).product() / groups, 1e-5);
  for (int i = 1; i < 3; ++i) in[i].shape = Dims::filled(shape.size(), 1).replaced(1, shape[1]);
  return affine(in);
}

void add_last_axes(OpTable& table, const Input& x, const Shape& shape) {
  table.add({"layer_norm",
             to_string(x.shape),
             {x, shape, shape},
             [shape](const Inputs& in) { return layer_norm(in[0], shape, in[1], in[2]); },
             [shape](const Refs& in) {
               return affine({standardized(in[0], shape.product(), 1e-5), in[1], in[2]});
             }});
  table.add({"rms_norm",
             to_string(x.shape),
             {x, shape},
             [shape](const Inputs& in) { return rms_norm(in[0], shape, in[1], 0.01); },
             [shape](const Refs& in) {
               return affine({standardized(in[0], shape.product(), 0.01, false), in[1]});
             }});
}

void add_groups(OpTable& table, const Input& x, int64_t groups) {
  const Shape channels{x.shape[1]};
  table.add({"group_norm",
             to_string(x.shape),
             {x, channels, channels},
             [groups](const Inputs& in) { return group_norm(in[0], groups, in[1], in[2]); },
             [groups](const Refs& in) { return grouped(in, groups); }});
}

void add_local_response(OpTable& table, const Shape& shape, int64_t size) {
  const auto expected = [size](const Refs& in) {
    return generate(in[0].shape, [&](const Index& at) {
      double squares = 0;
      for (int64_t c = at[1] - size / 2; c <= at[1] + (size - 1) / 2; ++c) {
        if (c >= 0 && c < in[0].shape[1]) squares += std::pow(in[0][at.replaced(1, c)], 2);
      }
      return in[0][at] / std::pow(2 + 0.5 * squares / static_cast<double>(size), 0.75);
    });
  };
  table.add({"local_response_norm",
             to_string(shape),
             {shape},
             [size](const Inputs& in) {
               return local_response_norm(in[0], size, {.alpha = 0.5, .k = 2});
             },
             expected});
}

void add_errors(OpTable& table) {
  const Tensor x = ones({2, 6, 3});
  table.add_error("layer_norm", [x] { layer_norm(x, {6}); }, {"[2, 6, 3]", "[6]"});
  table.add_error("layer_norm", [x] { layer_norm(x, 3, ones({4})); }, {"[3]", "[4]"});
  table.add_error("layer_norm", [] { layer_norm(arange(3), 3); }, {"int64"});
  table.add_error("rms_norm", [x] { rms_norm(x, 3, {}, -1); }, {"eps -1"});
  table.add_error("group_norm", [x] { group_norm(x, 4); }, {"6 channels", "4 groups"});
  table.add_error("group_norm", [x] { group_norm(x, 0); }, {"0 groups"});
  table.add_error("instance_norm", [] { instance_norm(ones({2, 3, 1})); }, {"more than one"});
  table.add_error("instance_norm", [x] { instance_norm(x, zeros({6})); }, {"running_var"});
  table.add_error("local_response_norm", [x] { local_response_norm(x, 0); }, {"size 0"});
  table.add_error("normalize", [x] { normalize(x, 2, 3); }, {"3"});
  table.add_error("cosine_similarity", [] { cosine_similarity(ones({2, 3}), ones({4})); },
                  {"[2, 3]", "[4]"});
  table.add_error("cosine_similarity", [] { cosine_similarity(arange(2), arange(2), 0); },
                  {"int64"});
}

void add_rows(OpTable& table) {
  add_last_axes(table, {3, 5}, {5});
  add_last_axes(table, {2, 3, 7, 5}, {7, 5});
  add_last_axes(table, {500, 9}, {9});
  add_last_axes(table, between(999, 1001, {2, 1100}), {1100});
  add_last_axes(table, {0, 4}, {4});
  table.add({"layer_norm",
             "no weights",
             {{4, 18}},
             [](const Inputs& in) { return layer_norm(in[0], 18); },
             [](const Refs& in) { return standardized(in[0], 18, 1e-5); }});

  add_groups(table, {2, 6, 5, 7}, 3);
  add_groups(table, {3, 38}, 2);
  add_groups(table, {30, 40, 3}, 4);
  add_groups(table, between(999, 1001, {2, 4, 9, 9}), 2);
  add_groups(table, {0, 4, 2}, 2);
  table.add({"instance_norm",
             "",
             {{2, 19, 3, 4}, {19}, {19}},
             [](const Inputs& in) { return instance_norm(in[0], {}, {}, in[1], in[2]); },
             [](const Refs& in) { return grouped(in, 19); }});

  add_local_response(table, {2, 7, 3, 2}, 3);
  add_local_response(table, {2, 3, 5}, 4);
  add_local_response(table, {0, 3, 5}, 2);

  for (const double p : {2, 3}) {
    const auto expected = [p](const Refs& in) {
      const Ref norms = reduce_over(in[0], {1}, true, [p](const std::vector<double>& values) {
        double total = 0;
        for (const double value : values) total += std::pow(std::abs(value), p);
        return std::pow(total, 1 / p);
      });
      return elementwise({in[0], norms}, [](const auto& v) { return v[0] / std::max(v[1], 2.0); });
    };
    table.add({"normalize",
               "some norms below eps",
               {{3, 4, 5}},
               [p](const Inputs& in) { return normalize(in[0], p, -2, 2); },
               expected});
  }
  table.add({"cosine_similarity",
             "broadcast",
             {{3, 4}, {4}},
             [](const Inputs& in) { return cosine_similarity(in[0], in[1]); },
             [](const Refs& in) {
               return generate({3}, [&](const Index& row) {
                 const auto product = [&](const Ref& a, const Ref& b) {
                   double total = 0;
                   for (int64_t i = 0; i < 4; ++i) total += a[{row[0], i}] * b[{row[0], i}];
                   return total;
                 };
                 return product(in[0], in[1]) /
                        std::sqrt(product(in[0], in[0]) * product(in[1], in[1]));
               });
             }});
  add_errors(table);
}

const OpFamily family("norm", add_rows);

}  // namespace
}  // namespace spool::test
