#pragma once

#include <optional>
#include <spool/autograd/tensor.hpp>

namespace spool {

/// Options of scaled_dot_product_attention() and attention_weights().
struct AttentionOptions {
  /// Broadcasts to [..., L, S]. Bool: true where a query may attend. Floating: added to the scores.
  Tensor attn_mask = {};
  double dropout_p = 0;              ///< Applied to the weights whenever it is above zero.
  bool is_causal = false;            ///< Query i sees keys 0 to i only. Combines with `attn_mask`.
  std::optional<double> scale = {};  ///< By default 1 / sqrt(E).
};

/// softmax(query key^T * scale + mask) value: [..., L, E], [..., S, E] and [..., S, V] give
/// [..., L, V], with leading axes broadcast. A query that sees no key gives zeros. The weights are
/// never stored, and the result has its axes in memory in the order that `query` has them.
Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const AttentionOptions& options = {});

/// The weights, [..., L, S], by which scaled_dot_product_attention() multiplies the values.
Tensor attention_weights(const Tensor& query, const Tensor& key,
                         const AttentionOptions& options = {});

}  // namespace spool
