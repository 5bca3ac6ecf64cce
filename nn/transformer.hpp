#pragma once

#include <functional>
#include <spool/nn/attention.hpp>
#include <spool/nn/norm.hpp>

namespace spool::nn {

/// Options of the transformer layers.
struct TransformerEncoderLayerOptions {
  int64_t dim_feedforward = 2048;  ///< The width of the perceptron's hidden layer.
  double dropout = 0.1;            ///< On the attention weights, the hidden layer and each branch.
  std::function<Tensor(const Tensor&)> activation = {};  ///< Empty means relu.
  double layer_norm_eps = 1e-5;                          ///< Added to the variance.
  bool batch_first = false;  ///< Inputs and output are [N, length, d_model].
  bool norm_first = false;   ///< Normalise before each branch, not after adding it.
  bool bias = true;          ///< Give the projections, the perceptron and the norms a bias.
};

/// The masks of a call of TransformerEncoderLayer. They mean what they do in AttendOptions.
struct EncoderMasks {
  Tensor src_mask = {};              ///< [L, L] or [N nhead, L, L].
  Tensor src_key_padding_mask = {};  ///< [N, L].
  bool is_causal = false;            ///< Position i sees positions 0 to i only.
};

/// Self-attention and then a two-layer perceptron, each with a residual connection and a layer
/// norm. Takes and gives [L, N, d_model] or [L, d_model].
class TransformerEncoderLayer : public Layer {
 public:
  /// `nhead` must divide `d_model`.
  TransformerEncoderLayer(int64_t d_model, int64_t nhead,
                          const TransformerEncoderLayerOptions& options = {});
  Tensor forward(const Tensor& src) override { return encode(src, {}); }

  using Layer::operator();
  /// Runs the layer with masks.
  Tensor operator()(const Tensor& src, const EncoderMasks& masks);

  /// The parts, under PyTorch's names. `norm1` goes with attention and `norm2` with the perceptron.
  MultiheadAttention& self_attn;
  Linear& linear1;
  Linear& linear2;
  LayerNorm& norm1;
  LayerNorm& norm2;

 protected:
  std::unique_ptr<Module> rebuild() const override;
  bool depends_on_mode() const override { return options_.dropout > 0; }

 private:
  Tensor encode(const Tensor& src, const EncoderMasks& masks);

  int64_t nhead_;
  TransformerEncoderLayerOptions options_;
};

/// Options of TransformerDecoderLayer.
using TransformerDecoderLayerOptions = TransformerEncoderLayerOptions;

/// The masks of a call of TransformerDecoderLayer, for a target of length T and a memory of length
/// S. They mean what they do in AttendOptions.
struct DecoderMasks {
  Tensor tgt_mask = {};                 ///< [T, T] or [N nhead, T, T].
  Tensor memory_mask = {};              ///< [T, S] or [N nhead, T, S].
  Tensor tgt_key_padding_mask = {};     ///< [N, T].
  Tensor memory_key_padding_mask = {};  ///< [N, S].
  bool tgt_is_causal = false;           ///< Position i sees the target up to i only.
  bool memory_is_causal = false;        ///< Position i sees the memory up to i only.
};

/// Self-attention, attention to an encoder's output and then a two-layer perceptron, each with a
/// residual connection and a layer norm.
class TransformerDecoderLayer : public Module {
 public:
  /// `nhead` must divide `d_model`.
  TransformerDecoderLayer(int64_t d_model, int64_t nhead,
                          const TransformerDecoderLayerOptions& options = {});

  /// Takes [T, N, d_model] and [S, N, d_model], or both without N, and gives the shape of `tgt`.
  Tensor operator()(const Tensor& tgt, const Tensor& memory, const DecoderMasks& masks = {});

  /// The parts, under PyTorch's names. `multihead_attn` reads the memory, and the norms go with the
  /// three branches in turn.
  MultiheadAttention& self_attn;
  MultiheadAttention& multihead_attn;
  Linear& linear1;
  Linear& linear2;
  LayerNorm& norm1;
  LayerNorm& norm2;
  LayerNorm& norm3;

 protected:
  std::unique_ptr<Module> rebuild() const override;
  bool depends_on_mode() const override { return options_.dropout > 0; }

 private:
  Tensor decode(const Tensor& tgt, const Tensor& memory, const DecoderMasks& masks);

  int64_t nhead_;
  TransformerDecoderLayerOptions options_;
};

}  // namespace spool::nn
