#include <cmath>
#include <numeric>

#include "support/op_table.hpp"

namespace spool::test {
namespace {

Ref channel_mean(const Ref& x) {
  return reduce_over(x, Dims::iota(x.shape.size()).erased(1), true, [](const auto& values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  });
}

// Of (x, weight, bias, running_mean, running_var).
Ref normalized(Refs in, const BatchNormOptions& options) {
  for (int i = 1; i < 5; ++i)
    in[i].shape = Dims::filled(in[0].shape.size(), 1).replaced(1, in[0].shape[1]);
  if (options.training) {
    in[3] = channel_mean(in[0]);
    in[4] = channel_mean(
        elementwise({in[0], in[3]}, [](const auto& v) { return std::pow(v[0] - v[1], 2); }));
  }
  return elementwise(in, [&](const auto& v) {
    const double y = (v[0] - v[3]) / std::sqrt(v[4] + options.eps) * v[1] + v[2];
    return options.activation == Activation::ReLU ? std::max(y, 0.0) : y;
  });
}

void add_batch_norm(OpTable& table, const Input& x, const BatchNormOptions& options,
                    double tolerance = 1e-5) {
  const Shape channels{x.shape[1]};
  table.add({"batch_norm",
             to_string(x.shape),
             {x, channels, channels, constant(-1, 1, channels), constant(0.5, 2, channels)},
             [options](const Inputs& in) {
               return batch_norm(in[0], clone(in[3]), clone(in[4]), in[1], in[2], options);
             },
             [options](const Refs& in) { return normalized(in, options); },
             tolerance});
}

void add_rows(OpTable& table) {
  add_batch_norm(table, {4, 3, 5, 2}, {.training = true});
  add_batch_norm(table, {7, 19, 11, 13}, {.training = true, .activation = Activation::ReLU});
  add_batch_norm(table, between(99, 101, {3, 2, 50}), {.training = true}, 1e-4);
  add_batch_norm(table, {5, 600, 1, 2}, {.activation = Activation::ReLU});
  add_batch_norm(table, {1, 4}, {});
  add_batch_norm(table, {0, 4, 2}, {.training = true});
  table.add({"batch_norm",
             "per element",
             {{2, 3, 4}, {1, 3, 4}, between(0.5, 2, {2, 1, 4}), {1, 3, 4}, {1, 1, 1}},
             [](const Inputs& in) { return batch_norm(in[0], in[1], in[2], in[3], in[4]); },
             [](const Refs& in) {
               return elementwise(in, [](const auto& v) {
                 return (v[0] - v[1]) / std::sqrt(v[2] + 1e-5) * v[3] + v[4];
               });
             }});

  table.add_error("batch_norm", [] { batch_norm(ones({2, 3}), ones({1, 3}), ones({3})); },
                  {"per-element", "[3]"});
  table.add_error("batch_norm",
                  [] { batch_norm(ones({1, 3}), {}, {}, {}, {}, {.training = true}); },
                  {"[1, 3]", "more than one value"});
  table.add_error("batch_norm", [] { batch_norm(ones({2, 3}), ones({4}), ones({4})); },
                  {"3 channels", "[4]"});
  table.add_error("batch_norm", [] { batch_norm(ones({2, 3}), {}, {}); }, {"running_mean"});
}

const OpFamily family("batch_norm", add_rows);

}  // namespace
}  // namespace spool::test
