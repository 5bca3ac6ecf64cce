#include <spool/nn/internal/options.hpp>
#include <spool/nn/transformer.hpp>
#include <spool/ops/activation.hpp>
#include <spool/ops/binary.hpp>
#include <spool/ops/random.hpp>

namespace spool::nn {

TransformerEncoderLayer::TransformerEncoderLayer(int64_t d_model, int64_t nhead,
                                                 const TransformerEncoderLayerOptions& options)
    : self_attn(child("self_attn", MultiheadAttention(d_model, nhead,
                                                      {.dropout = options.dropout,
                                                       .bias = options.bias,
                                                       .batch_first = options.batch_first}))),
      linear1(child("linear1", Linear(d_model,
                                      detail::at_least(1, "TransformerEncoderLayer",
                                                       "dim_feedforward", options.dim_feedforward),
                                      {options.bias}))),
      linear2(child("linear2", Linear(options.dim_feedforward, d_model, {options.bias}))),
      norm1(child("norm1", LayerNorm(d_model, {options.layer_norm_eps, true, options.bias}))),
      norm2(child("norm2", LayerNorm(d_model, {options.layer_norm_eps, true, options.bias}))),
      nhead_(nhead),
      options_(options) {}

Tensor TransformerEncoderLayer::operator()(const Tensor& src, const EncoderMasks& masks) {
  return call([&] { return encode(src, masks); }, src);
}

Tensor TransformerEncoderLayer::encode(const Tensor& src, const EncoderMasks& masks) {
  const auto drop = [&](const Tensor& x) { return dropout(x, options_.dropout, is_training()); };
  const auto attend = [&](const Tensor& x) {
    const AttendOptions options{.key_padding_mask = masks.src_key_padding_mask,
                                .need_weights = false,
                                .attn_mask = masks.src_mask,
                                .is_causal = masks.is_causal};
    return drop(self_attn(x, x, x, options).output);
  };
  const auto feed_forward = [&](const Tensor& x) {
    const Tensor hidden = linear1(x);
    return drop(linear2(drop(options_.activation ? options_.activation(hidden) : relu(hidden))));
  };
  if (options_.norm_first) {
    const Tensor x = src + attend(norm1(src));
    return x + feed_forward(norm2(x));
  }
  const Tensor x = norm1(src + attend(src));
  return norm2(x + feed_forward(x));
}

std::unique_ptr<Module> TransformerEncoderLayer::rebuild() const {
  return std::make_unique<TransformerEncoderLayer>(linear1.weight.size(1), nhead_, options_);
}

}  // namespace spool::nn
