#pragma once

// Models that predict the next token. Both take int64 tokens, [N, T], and give the logits of the
// token after each, [N T, vocabulary].

#include <spool/nn/nn.hpp>
#include <spool/ops/ops.hpp>

namespace language {

using namespace spool;

struct CharLstm : nn::Layer {
  explicit CharLstm(int64_t vocabulary = 65, int64_t width = 256, int64_t layers = 2)
      : embed(child("embed", nn::Embedding(vocabulary, 64))),
        lstm(child("lstm", nn::LSTM(64, width, {.num_layers = layers, .batch_first = true}))),
        head(child("head", nn::Linear(width, vocabulary))) {}

  Tensor forward(const Tensor& tokens) override {
    return head(flatten(lstm(embed(tokens)).output, 0, 1));
  }

  nn::Embedding& embed;
  nn::LSTM& lstm;
  nn::Linear& head;
};

// Each position gathers from those before it by attention, and then a perceptron works on each
// alone.
struct GptBlock : nn::Layer {
  GptBlock(int64_t width, int64_t heads)
      : heads(heads),
        norm(child("norm", nn::LayerNorm(width))),
        qkv(child("qkv", nn::Linear(width, 3 * width))),
        proj(child("proj", nn::Linear(width, width))),
        mlp(child("mlp", nn::Sequential{nn::LayerNorm(width),
                                        nn::Sequential{nn::Linear(width, 4 * width), nn::GELU(),
                                                       nn::Linear(4 * width, width)}})) {}

  Tensor forward(const Tensor& x) override {
    std::vector<Tensor> parts = split(qkv(norm(x)), x.size(2), 2);
    for (Tensor& part : parts) {
      part = transpose(reshape(part, {x.size(0), x.size(1), heads, -1}), 1, 2);
    }
    const Tensor gathered =
        scaled_dot_product_attention(parts[0], parts[1], parts[2], {.is_causal = true});
    const Tensor y = x + proj(flatten(transpose(gathered, 1, 2), 2));
    return y + mlp(y);
  }

  int64_t heads;
  nn::LayerNorm& norm;
  nn::Linear& qkv;
  nn::Linear& proj;
  nn::Sequential& mlp;
};

// Sees at most `context` tokens.
struct Gpt : nn::Layer {
  explicit Gpt(int64_t vocabulary = 65, int64_t width = 128, int64_t layers = 4,
               int64_t context = 64, int64_t heads = 4)
      : token(child("token", nn::Embedding(vocabulary, width))),
        position(child("position", nn::Embedding(context, width))) {
    for (int64_t i = 0; i < layers; ++i) body.push_back(GptBlock(width, heads));
    body.push_back(nn::LayerNorm(width));
    body.push_back(nn::Linear(width, vocabulary));
  }

  Tensor forward(const Tensor& tokens) override {
    return flatten(body(token(tokens) + position(arange(tokens.size(1)))), 0, 1);
  }

  nn::Embedding& token;
  nn::Embedding& position;
  nn::Sequential& body = child("body", nn::Sequential());
};

}  // namespace language
