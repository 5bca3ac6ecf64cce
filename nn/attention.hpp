#pragma once

#include <optional>
#include <spool/nn/linear.hpp>

namespace spool::nn {

/// Options of MultiheadAttention.
struct MultiheadAttentionOptions {
  double dropout = 0;                ///< On the attention weights.
  bool bias = true;                  ///< Give the input and output projections a bias.
  std::optional<int64_t> kdim = {};  ///< The size of a key; by default embed_dim.
  std::optional<int64_t> vdim = {};  ///< The size of a value; by default embed_dim.
  bool batch_first = false;          ///< Inputs and output are [N, length, size].
};

/// Options of a call of MultiheadAttention, for N samples, L queries and S keys. A bool mask is
/// true where attention is *not* allowed, and a floating-point one is added to the scores.
struct AttendOptions {
  Tensor key_padding_mask = {};      ///< [N, S].
  bool need_weights = true;          ///< Turn it off for speed: the weights then are never stored.
  Tensor attn_mask = {};             ///< [L, S] or [N num_heads, L, S].
  bool average_attn_weights = true;  ///< Give the mean of the heads' weights.
  bool is_causal = false;            ///< Query i sees keys 0 to i only. Needs no `attn_mask`.
};

/// What MultiheadAttention gives.
struct AttentionOutput {
  Tensor output;   ///< Shaped like the query.
  Tensor weights;  ///< [N, L, S] if averaged, else [N, num_heads, L, S]; undefined if not needed.

  /// What forward hooks see.
  auto tensors() { return std::tie(output, weights); }
};

/// Projects queries, keys and values, attends in `num_heads` heads, and projects the result.
class MultiheadAttention : public Module {
 public:
  /// Each head takes embed_dim / num_heads features, which must be a whole number.
  MultiheadAttention(int64_t embed_dim, int64_t num_heads,
                     const MultiheadAttentionOptions& options = {});

  /// Takes [L, N, embed_dim], [S, N, kdim] and [S, N, vdim], or all of them and the masks without
  /// N.
  AttentionOutput operator()(const Tensor& query, const Tensor& key, const Tensor& value,
                             const AttendOptions& options = {});

 private:
  int64_t embed_dim_, num_heads_;
  MultiheadAttentionOptions options_;

 public:
  Tensor& in_proj_weight;  ///< [3 embed_dim, embed_dim], if keys and values have that size too.
  Tensor& q_proj_weight;   ///< Otherwise these three are defined instead.
  Tensor& k_proj_weight;   ///< [embed_dim, kdim].
  Tensor& v_proj_weight;   ///< [embed_dim, vdim].
  Tensor& in_proj_bias;    ///< [3 embed_dim], or undefined.
  Linear& out_proj;        ///< Mixes the joined heads.

 protected:
  std::unique_ptr<Module> rebuild() const override;
  bool depends_on_mode() const override { return options_.dropout > 0; }

 private:
  AttentionOutput forward(const Tensors& inputs, const AttendOptions& options);
  Tensors project(const Tensors& inputs) const;
  Tensor merged_mask(const AttendOptions& options, const Shape& scores, const Tensor& query) const;
};

}  // namespace spool::nn
