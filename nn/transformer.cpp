#include <spool/core/internal/function_ref.hpp>
#include <spool/nn/internal/options.hpp>
#include <spool/nn/transformer.hpp>
#include <spool/ops/activation.hpp>
#include <spool/ops/binary.hpp>
#include <spool/ops/random.hpp>

namespace spool::nn {
namespace {

using Options = TransformerEncoderLayerOptions;

MultiheadAttention make_attention(int64_t d_model, int64_t nhead, const Options& options) {
  return {d_model,
          nhead,
          {.dropout = options.dropout, .bias = options.bias, .batch_first = options.batch_first}};
}

Linear make_hidden(std::string_view layer, int64_t d_model, const Options& options) {
  return {d_model,
          detail::at_least(1, layer, "dim_feedforward", options.dim_feedforward),
          {options.bias}};
}

LayerNorm make_norm(int64_t d_model, const Options& options) {
  return LayerNorm(d_model, {.eps = options.layer_norm_eps, .bias = options.bias});
}

// The residual branches that both layers are made of.
struct Branches {
  // An undefined `memory` means self-attention.
  Tensor attend(const Tensor& x, LayerNorm& norm, MultiheadAttention& attention,
                const Tensor& memory, AttendOptions masks) const {
    masks.need_weights = false;
    return add(x, norm, [&](const Tensor& query) {
      const Tensor& source = memory.defined() ? memory : query;
      return attention(query, source, source, masks).output;
    });
  }

  Tensor feed_forward(const Tensor& x, LayerNorm& norm, Linear& first, Linear& second) const {
    return add(x, norm, [&](const Tensor& input) {
      const Tensor hidden = first(input);
      return second(drop(options.activation ? options.activation(hidden) : relu(hidden)));
    });
  }

  Tensor add(const Tensor& x, LayerNorm& norm, FunctionRef<Tensor(const Tensor&)> branch) const {
    return options.norm_first ? x + drop(branch(norm(x))) : norm(x + drop(branch(x)));
  }

  Tensor drop(const Tensor& x) const { return dropout(x, options.dropout, training); }

  const Options& options;
  bool training;
};

}  // namespace

TransformerEncoderLayer::TransformerEncoderLayer(int64_t d_model, int64_t nhead,
                                                 const TransformerEncoderLayerOptions& options)
    : self_attn(child("self_attn", make_attention(d_model, nhead, options))),
      linear1(child("linear1", make_hidden("TransformerEncoderLayer", d_model, options))),
      linear2(child("linear2", Linear(options.dim_feedforward, d_model, {options.bias}))),
      norm1(child("norm1", make_norm(d_model, options))),
      norm2(child("norm2", make_norm(d_model, options))),
      nhead_(nhead),
      options_(options) {}

Tensor TransformerEncoderLayer::operator()(const Tensor& src, const EncoderMasks& masks) {
  return call([&] { return encode(src, masks); }, src);
}

Tensor TransformerEncoderLayer::encode(const Tensor& src, const EncoderMasks& masks) {
  const Branches branches{options_, is_training()};
  const Tensor x = branches.attend(src, norm1, self_attn, {},
                                   {.key_padding_mask = masks.src_key_padding_mask,
                                    .attn_mask = masks.src_mask,
                                    .is_causal = masks.is_causal});
  return branches.feed_forward(x, norm2, linear1, linear2);
}

std::unique_ptr<Module> TransformerEncoderLayer::rebuild() const {
  return std::make_unique<TransformerEncoderLayer>(linear1.weight.size(1), nhead_, options_);
}

TransformerDecoderLayer::TransformerDecoderLayer(int64_t d_model, int64_t nhead,
                                                 const TransformerDecoderLayerOptions& options)
    : self_attn(child("self_attn", make_attention(d_model, nhead, options))),
      multihead_attn(child("multihead_attn", make_attention(d_model, nhead, options))),
      linear1(child("linear1", make_hidden("TransformerDecoderLayer", d_model, options))),
      linear2(child("linear2", Linear(options.dim_feedforward, d_model, {options.bias}))),
      norm1(child("norm1", make_norm(d_model, options))),
      norm2(child("norm2", make_norm(d_model, options))),
      norm3(child("norm3", make_norm(d_model, options))),
      nhead_(nhead),
      options_(options) {}

Tensor TransformerDecoderLayer::operator()(const Tensor& tgt, const Tensor& memory,
                                           const DecoderMasks& masks) {
  return call([&] { return decode(tgt, memory, masks); }, tgt, memory);
}

Tensor TransformerDecoderLayer::decode(const Tensor& tgt, const Tensor& memory,
                                       const DecoderMasks& masks) {
  check(memory.defined(), "the memory is undefined; without one, use a TransformerEncoderLayer");
  const Branches branches{options_, is_training()};
  Tensor x = branches.attend(tgt, norm1, self_attn, {},
                             {.key_padding_mask = masks.tgt_key_padding_mask,
                              .attn_mask = masks.tgt_mask,
                              .is_causal = masks.tgt_is_causal});
  x = branches.attend(x, norm2, multihead_attn, memory,
                      {.key_padding_mask = masks.memory_key_padding_mask,
                       .attn_mask = masks.memory_mask,
                       .is_causal = masks.memory_is_causal});
  return branches.feed_forward(x, norm3, linear1, linear2);
}

std::unique_ptr<Module> TransformerDecoderLayer::rebuild() const {
  return std::make_unique<TransformerDecoderLayer>(linear1.weight.size(1), nhead_, options_);
}

}  // namespace spool::nn
