#pragma once

#include <functional>
#include <spool/nn/attention.hpp>
#include <spool/nn/norm.hpp>

namespace spool::nn {

/// Options of TransformerEncoderLayer.
struct TransformerEncoderLayerOptions {
  int64_t dim_feedforward = 2048;
  double dropout = 0.1;
  std::function<Tensor(const Tensor&)> activation = {};  ///< Empty means relu.
  double layer_norm_eps = 1e-5;
  bool batch_first = false;
  bool norm_first = false;  ///< Normalise before each branch, not after adding it.
  bool bias = true;
};

/// The masks of a call of TransformerEncoderLayer. They mean what they do in AttendOptions.
struct EncoderMasks {
  Tensor src_mask = {};
  Tensor src_key_padding_mask = {};
  bool is_causal = false;
};

/// Self-attention and then a two-layer perceptron, each with a residual connection and a layer
/// norm. Takes and gives [L, N, d_model] or [L, d_model].
class TransformerEncoderLayer : public Layer {
 public:
  TransformerEncoderLayer(int64_t d_model, int64_t nhead,
                          const TransformerEncoderLayerOptions& options = {});
  Tensor forward(const Tensor& src) override { return encode(src, {}); }

  using Layer::operator();
  /// Runs the layer with masks.
  Tensor operator()(const Tensor& src, const EncoderMasks& masks);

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

}  // namespace spool::nn
