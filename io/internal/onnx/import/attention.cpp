#include <cmath>
#include <spool/io/internal/onnx/import/operator.hpp>

namespace spool::io::onnx {
namespace {

// [N, L, heads E] as [N, heads, L, E], which an input of four axes already is.
Tensor split_heads(const Tensor& x, int64_t heads) {
  if (x.dim() == 4) return x;
  check(x.dim() == 3 && heads > 0, "the input {} needs 4 axes, or 3 and a number of heads",
        x.shape());
  return transpose(reshape(x, {x.size(0), x.size(1), heads, x.size(2) / heads}), 1, 2);
}

Tensor heads_like(const Tensor& model, const Tensor& y) {
  return model.dim() == 4 ? y : flatten(transpose(y, 1, 2), 2);
}

// `mask`, which may be absent, with all that is not `visible` hidden too.
Tensor restricted(const Tensor& mask, const Tensor& visible) {
  if (!mask.defined()) return visible;
  return mask.dtype() == DType::Bool ? mask & visible : where(visible, mask, -HUGE_VAL);
}

Kernel map_attention(Setup& node) {
  // Releases of ONNX disagree on where the cap applies, and on what the scores hold.
  node.require(node.number("softcap", 0) == 0, "with softcap");
  node.require(!node.wants(3), "that gives its scores");
  node.integer("qk_matmul_output_mode", 0);
  node.only("softmax_precision", code_of(DType::Float32));
  return [is_causal = node.flag("is_causal"), scale = node.find<double>("scale"),
          query_heads = node.integer("q_num_heads", 0),
          key_heads = node.integer("kv_num_heads", 0)](In in) {
    const auto after_past = [&](const Tensor& x, const Tensor& past) {
      return past.defined() ? concat({past, split_heads(x, key_heads)}, 2)
                            : split_heads(x, key_heads);
    };
    const Tensor query = split_heads(in[0], query_heads);
    const Tensor key = after_past(in[1], in[4]);
    const Tensor value = after_past(in[2], in[5]);
    const auto per_query_head = [&](const Tensor& x) {
      const int64_t sharing = query.size(1) / std::max<int64_t>(x.size(1), 1);
      return sharing == 1 ? x : repeat_interleave(x, sharing, 1);
    };

    AttentionOptions options{
        .attn_mask = in[3], .is_causal = is_causal && !in[4].defined(), .scale = scale};
    Tensor& mask = options.attn_mask;
    if (mask.defined() && mask.size(-1) != 1 && mask.size(-1) < key.size(2)) {
      mask = pad(mask, {0, key.size(2) - mask.size(-1)}, PadMode::Constant,
                 mask.dtype() == DType::Bool ? 0 : -HUGE_VAL);
    }
    if (is_causal && in[4].defined()) {
      mask = restricted(mask, tril(ones({query.size(2), key.size(2)}, DType::Bool), in[4].size(2)));
    }
    const Tensor y =
        scaled_dot_product_attention(query, per_query_head(key), per_query_head(value), options);
    return Tensors{heads_like(in[0], y), key, value};
  };
}

Kernel map_rotary_embedding(Setup& node) {
  return [heads = node.integer("num_heads", 0), interleaved = node.flag("interleaved"),
          fixed_width = node.integer("rotary_embedding_dim", 0)](In in) {
    const Tensor x = split_heads(in[0], heads);
    const int64_t width = fixed_width == 0 ? x.size(3) : fixed_width;
    const auto at_positions = [&](const Tensor& table) {
      return unsqueeze(in[3].defined() ? embedding(in[3], table) : table, 1);
    };
    const Tensor cosines = at_positions(in[1]);
    const Tensor sines = at_positions(in[2]);
    const Tensor a = interleaved ? slice(x, 3, 0, width, 2) : slice(x, 3, 0, width / 2);
    const Tensor b = interleaved ? slice(x, 3, 1, width, 2) : slice(x, 3, width / 2, width);
    const Tensor turned =
        stack({cosines * a - sines * b, sines * a + cosines * b}, interleaved ? 4 : 3);
    return heads_like(in[0], concat({flatten(turned, 3), slice(x, 3, width)}, 3));
  };
}

constexpr Operator kOperators[] = {
    {"Attention", "XXXsxx", map_attention, 4},
    {"RotaryEmbedding", "XSSs", map_rotary_embedding},
};

}  // namespace

Operators attention_operators() { return kOperators; }

}  // namespace spool::io::onnx
