#include <cmath>
#include <numeric>

#include "support/op_table.hpp"

namespace spool::test {
namespace {

// Of (query, key, value) and perhaps a mask. The query has the full leading axes.
Ref weights_of(const Refs& in, const AttentionOptions& options, bool bool_mask) {
  const int64_t last = in[0].shape.size() - 1;
  const int64_t size = in[0].shape[last];
  const double scale = options.scale.value_or(1 / std::sqrt(static_cast<double>(size)));
  const Shape shape = in[0].shape.replaced(last, in[1].shape[last - 1]);
  const Ref powers = generate(shape, [&](const Index& at) {
    if (options.is_causal && at[last] > at[last - 1]) return 0.0;
    const double* query = &in[0].values[in[0].offset(at.replaced(last, 0))];
    const double* key = &in[1].values[in[1].offset(at.erased(last - 1).joined({0}))];
    double score = 0;
    for (int64_t i = 0; i < size; ++i) score += query[i] * key[i] * scale;
    if (in.size() < 4) return std::exp(score);
    return std::exp(score) * (bool_mask ? in[3][at] : std::exp(in[3][at]));
  });
  const Ref totals = reduce_over(powers, {last}, true, [](const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
  });
  return elementwise({powers, totals}, [](const auto& v) { return v[1] > 0 ? v[0] / v[1] : 0; });
}

Ref mixed(const Ref& weights, const Ref& value) {
  const int64_t last = value.shape.size() - 1;
  return generate(weights.shape.replaced(last, value.shape[last]), [&](const Index& at) {
    double total = 0;
    for (int64_t key = 0; key < value.shape[last - 1]; ++key) {
      total += weights[at.replaced(last, key)] * value[at.replaced(last - 1, key)];
    }
    return total;
  });
}

AttentionOptions with_mask(AttentionOptions options, const Inputs& in) {
  if (in.size() > 3) options.attn_mask = in[3];
  return options;
}

void add_attention(OpTable& table, const std::string& note, const std::vector<Input>& inputs,
                   const AttentionOptions& options = {}) {
  const bool bool_mask = inputs.back().kind == Input::Kind::Bool;
  table.add({"scaled_dot_product_attention", note, inputs,
             [options](const Inputs& in) {
               return scaled_dot_product_attention(in[0], in[1], in[2], with_mask(options, in));
             },
             [=](const Refs& in) { return mixed(weights_of(in, options, bool_mask), in[2]); }});
}

void add_embedding(OpTable& table, const Shape& indices) {
  table.add({"embedding",
             to_string(indices),
             {integers(0, 5, indices), {5, 19}},
             [](const Inputs& in) { return embedding(in[0], in[1]); },
             [](const Refs& in) {
               return generate(in[0].shape.joined({19}), [&](const Index& at) {
                 return in[1][{static_cast<int64_t>(in[0][at.erased(at.size() - 1)]), at.back()}];
               });
             }});
}

void add_errors(OpTable& table) {
  const auto add = [&](const Shape& key, const Shape& value, const AttentionOptions& options,
                       const std::vector<std::string_view>& fragments) {
    const auto run = [=] {
      scaled_dot_product_attention(ones({2, 3, 4}), ones(key), ones(value), options);
    };
    table.add_error("scaled_dot_product_attention", run, fragments);
  };
  add({2, 5, 3}, {2, 5, 4}, {}, {"[2, 3, 4]", "[2, 5, 3]"});
  add({2, 5, 4}, {2, 6, 4}, {}, {"[2, 5, 4]", "[2, 6, 4]"});
  add({3, 5, 4}, {3, 5, 4}, {}, {"[2]", "[3]"});
  add({5, 4}, {5, 4}, {.attn_mask = ones({5, 3})}, {"[5, 3]", "[2, 3, 5]"});
  add({5, 4}, {5, 4}, {.attn_mask = arange(5)}, {"int64"});
  add({5, 4}, {5, 4}, {.dropout_p = 2}, {"dropout_p 2"});
  table.add_error("attention_weights", [] { attention_weights(ones({4}), ones({4})); }, {"[4]"});

  const Tensor weight = ones({5, 2});
  table.add_error("embedding", [weight] { embedding(tensor({1, 5}), weight); }, {"5", "[0, 5)"});
  table.add_error("embedding", [weight] { embedding(tensor({-1}), weight); }, {"-1", "[0, 5)"});
  table.add_error("embedding", [weight] { embedding(ones({2}), weight); }, {"float32"});
  table.add_error("embedding", [weight] { embedding(arange(2), weight, 5); }, {"padding_idx 5"});
}

void add_rows(OpTable& table) {
  add_attention(table, "plain", {{2, 3, 5, 4}, {2, 3, 7, 4}, {2, 3, 7, 19}});
  add_attention(table, "shared keys", {{2, 3, 5, 4}, {2, 1, 7, 4}, {1, 3, 7, 2}}, {.scale = 0.3});
  add_attention(table, "several tiles", {{130, 3}, {100, 3}, {100, 2}, {130, 100}});
  add_attention(table, "causal, several tiles", {{2, 130, 3}, {2, 110, 3}, {2, 110, 2}},
                {.is_causal = true});
  add_attention(table, "causal, spare keys", {{3, 17}, {6, 17}, {6, 2}, {6}}, {.is_causal = true});
  add_attention(table, "some rows fully masked", {{4, 9, 3}, {4, 2, 3}, {4, 2, 3}, flags({9, 2})});
  add_attention(table, "two queries, wide values", {{2, 2, 3}, {2, 110, 3}, {2, 110, 32}});
  add_attention(table, "one query", {{2, 1, 3}, {2, 70, 3}, {2, 70, 2}, flags({70})});
  add_attention(table, "no query", {{2, 0, 3}, {2, 4, 3}, {2, 4, 3}});
  add_attention(table, "no key", {{2, 4, 3}, {2, 0, 3}, {2, 0, 3}});
  table.add({"attention_weights",
             "",
             {{2, 5, 3}, {2, 4, 3}, constant(0, 1, {1}), flags({5, 4})},
             [](const Inputs& in) {
               return attention_weights(in[0], in[1], with_mask({.is_causal = true}, in));
             },
             [](const Refs& in) { return weights_of(in, {.is_causal = true}, true); }});
  add_embedding(table, {3, 4});
  add_embedding(table, {});
  add_embedding(table, {2, 0});
  add_errors(table);
}

const OpFamily family("attention", add_rows);

}  // namespace
}  // namespace spool::test
