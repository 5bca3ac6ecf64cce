// What the op table and the comparison with PyTorch cannot show about sequence and norm layers.

#include <cmath>
#include <spool/autograd/autograd.hpp>
#include <spool/nn/nn.hpp>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;

namespace {

Tensor variable(const Shape& shape) {
  return randn(shape, {.dtype = DType::Float64}).set_requires_grad();
}

double share_of_zeros(const Tensor& x) { return mean(cast(x == 0, DType::Float64)).item<double>(); }

}  // namespace

TEST_CASE("a fully masked row of attention gives zeros and finite gradients") {
  manual_seed(0);
  const Tensor visible = unsqueeze(arange(3), 1) != 1;
  for (const Tensor& mask : {visible, where(visible, 0.0, -INFINITY)}) {
    const Tensor x = variable({3, 4});
    const Tensor y = scaled_dot_product_attention(x, x, x, {.attn_mask = mask});
    check_values(y[1], {0, 0, 0, 0}, 0);
    sum(y).backward();
    CHECK(std::isfinite(sum(x.grad()).item<double>()));
  }
}

TEST_CASE("attention's dropout drops its share, scales the rest and is replayed by backward") {
  manual_seed(0);
  const Tensor identity = cast(arange(200) == unsqueeze(arange(200), 1), DType::Float32);
  const Tensor level = zeros({2, 200, 1});
  const Tensor weights = scaled_dot_product_attention(level, level, identity, {.dropout_p = 0.25});
  CHECK(share_of_zeros(weights) == doctest::Approx(0.25).epsilon(0.01));
  check_values(max(weights), {1 / (200 * 0.75)});
  CHECK_FALSE(identical(weights[0], weights[1]));
  CHECK_FALSE(identical(weights[0][0], weights[0][64]));

  const auto attend = [](const std::vector<Tensor>& in) {
    manual_seed(1);
    return scaled_dot_product_attention(in[0], in[1], in[2],
                                        {.attn_mask = in[3], .dropout_p = 0.4});
  };
  const std::vector<Tensor> in{variable({70, 3}), variable({100, 3}), variable({100, 2}),
                               variable({100})};
  CHECK_NOTHROW(gradcheck(attend, in, {.max_probes = 12}));
  const Tensor gradient = grad({sum(attend(in))}, {in[0]}, {.create_graph = true})[0];
  check_error([&] { sum(gradient).backward(); }, {"second derivative"});
}

TEST_CASE("heads that were split by a view merge again without a copy") {
  const Tensor heads = transpose(reshape(slice(ones({2, 5, 36}), 2, 12, 24), {2, 5, 3, 4}), 1, 2);
  CHECK(transpose(scaled_dot_product_attention(heads, heads, heads), 1, 2).is_contiguous());
}

TEST_CASE("whatever the padding of a sequence holds is ignored") {
  manual_seed(0);
  nn::GRU gru(2, 3, {.bidirectional = true});
  const Tensor x = randn({4, 1, 2});
  const auto [expected, final_state] = gru(slice(x, 0, 0, 3));
  x[3] = NAN;
  const auto [output, state] = gru(x, {}, tensor({3}));
  check_close(output, concat({expected, zeros({1, 1, 6})}));
  check_close(state, final_state);
  sum(output).backward();
  CHECK(std::isfinite(sum(gru.weights().weight_ih.grad()).item<double>()));
}

TEST_CASE("recurrent dropout acts between layers, in training mode only") {
  manual_seed(0);
  nn::LSTM lstm(2, 8, {.num_layers = 2, .dropout = 0.5});
  const Tensor x = randn({3, 2, 2});
  const auto [output, state] = lstm(x);
  lstm.eval();
  const auto [plain_output, plain_state] = lstm(x);
  CHECK(share_of_zeros(output) == 0);
  CHECK(identical(state.h[0], plain_state.h[0]));
  CHECK_FALSE(identical(output, plain_output));
  CHECK(identical(lstm(x).output, plain_output));
}

TEST_CASE("first weights have PyTorch's distributions") {
  manual_seed(0);
  const auto check_uniform = [](const Tensor& x, double bound) {
    check_values(stack({min(x), max(x)}) / bound, {-1, 1}, 0.02);
  };
  for (const Tensor& x : nn::LSTM(3, 100).parameters()) check_uniform(x, 0.1);
  const nn::MultiheadAttention attention(24, 2);
  check_uniform(attention.in_proj_weight, 0.25);
  CHECK(share_of_zeros(concat({attention.in_proj_bias, attention.out_proj.bias})) == 1);
  const nn::Embedding table(100, 100, {.padding_idx = -1});
  check_values(mean(table.weight * table.weight), {0.99}, 0.05);
  CHECK(share_of_zeros(table.weight[99]) == 1);
  check_values(concat(nn::LayerNorm(2).parameters()), {1, 1, 0, 0});
}

TEST_CASE("clones keep their options") {
  manual_seed(0);
  const Tensor x = randn({2, 4, 4});
  nn::Sequential layers(nn::LayerNorm(4, {.eps = 1}), nn::RMSNorm(4, {.eps = 1}),
                        nn::GroupNorm(2, 4, {.eps = 1}), nn::InstanceNorm1d(4, {.eps = 1}),
                        nn::LocalResponseNorm(2, {.alpha = 1}),
                        nn::TransformerEncoderLayer(4, 2, {8, 0, sigmoid}));
  CHECK(identical(nn::clone(layers)(x), layers(x)));
  nn::RNN rnn(4, 3, {.num_layers = 2, .nonlinearity = nn::Nonlinearity::ReLU, .batch_first = true});
  CHECK(identical(nn::clone(rnn)(x).output, rnn(x).output));
  nn::LSTMCell cell(4, 3, {.bias = false});
  CHECK(identical(nn::clone(cell)(x[0]).c, cell(x[0]).c));
}

TEST_CASE("a decoder layer's causal flags act as masks, also in a clone") {
  manual_seed(0);
  nn::TransformerDecoderLayer layer(4, 2, {.dim_feedforward = 8, .dropout = 0, .norm_first = true});
  const Tensor tgt = randn({3, 2, 4});
  const Tensor memory = randn({5, 2, 4});
  const Tensor later = triu(ones({3, 5}, DType::Bool), 1);
  check_close(nn::clone(layer)(tgt, memory, {.tgt_is_causal = true}),
              layer(tgt, memory, {.tgt_mask = slice(later, 1, 0, 3)}));
  check_close(layer(tgt, memory, {.memory_is_causal = true}),
              layer(tgt, memory, {.memory_mask = later}));
  check_error([&] { layer(tgt, {}); }, {"memory is undefined"});
  check_error([&] { layer(tgt, ones({5, 2, 3})); }, {"multihead_attn", "[5, 2, 3]"});
}

TEST_CASE("bad options of sequence and norm layers are refused at construction") {
  check_error([] { nn::Embedding(5, 2, {.padding_idx = 5}); }, {"Embedding", "padding_idx is 5"});
  check_error([] { nn::Embedding(0, 2); }, {"num_embeddings is 0"});
  check_error([] { nn::LSTM(2, 0); }, {"LSTM", "hidden_size is 0"});
  check_error([] { nn::GRU(2, 3, {.num_layers = 0}); }, {"GRU", "num_layers is 0"});
  check_error([] { nn::RNN(2, 3, {.dropout = 1.5}); }, {"RNN", "dropout is 1.5"});
  check_error([] { nn::MultiheadAttention(6, 4); }, {"embed_dim 6", "4 heads"});
  check_error([] { nn::MultiheadAttention(6, 0); }, {"num_heads is 0"});
  check_error([] { nn::TransformerEncoderLayer(4, 2, {.dropout = -1}); }, {"dropout is -1"});
  check_error([] { nn::LayerNorm({3, -1}); }, {"LayerNorm", "normalized_shape is -1"});
  check_error([] { nn::RMSNorm(3, {.eps = -1}); }, {"RMSNorm", "eps is -1"});
  check_error([] { nn::GroupNorm(4, 6); }, {"6 channels", "4 groups"});
  check_error([] { nn::InstanceNorm2d(3, {.momentum = 2}); }, {"momentum is 2"});
  check_error([] { nn::LocalResponseNorm(0); }, {"size is 0"});
}

TEST_CASE("inputs that do not fit a sequence layer are explained") {
  const Tensor x = ones({5, 2, 4});
  check_error([&] { nn::LSTM(3, 6)(x); }, {"LSTM", "[5, 2, 4]", "[T, N, 3]"});
  check_error([&] { nn::GRU(4, 6)(x, ones({2, 6})); }, {"[2, 6]", "[1, 2, 6]"});
  check_error([&] { nn::LSTMCell(4, 6)(x); }, {"[5, 2, 4]", "[N, 4]"});
  check_error([&] { nn::GRU(4, 6).weights(0, true); }, {"no reverse layer 0"});
  nn::MultiheadAttention attention(4, 2);
  check_error([&] { attention(x, x, x[0]); }, {"value [2, 4]"});
  check_error([&] { attention(x, x, x, {.attn_mask = ones({2, 2})}); }, {"[5, 5]", "[4, 5, 5]"});
  check_error([&] { attention(x, x, x, {.key_padding_mask = ones({5, 2})}); }, {"[2, 5]"});
}
