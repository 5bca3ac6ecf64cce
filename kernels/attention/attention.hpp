#pragma once

#include <spool/core/array.hpp>
#include <spool/core/generator.hpp>

namespace spool::kernels {

/// softmax(query key^T * scale + mask) value, in float32 or float64. The arrays share their leading
/// axes and may have any strides. There is at least one key, and the output is not empty.
struct Attention {
  Array query;  ///< [..., L, E].
  Array key;    ///< [..., S, E].
  Array value;  ///< [..., S, V].
  Array mask;   ///< Optional: [..., L, S].
  double scale = 1;
  bool causal = false;
  double dropout = 0;
  RandomStream stream = {};
};

/// Writes `out`, [..., L, V], and returns the softmax's statistics for attend_backward().
Array attend(const Array& out, const Attention& job);

/// Where the gradients go. The first three are dense, with their last axis contiguous.
struct AttentionGradients {
  Array query, key, value;
  Array mask;  ///< Optional. Under `causal`, only the part that is not masked is sure to be set.
};

void attend_backward(const AttentionGradients& grads, const Array& grad_out, const Array& out,
                     const Array& statistics, const Attention& job);

}  // namespace spool::kernels
