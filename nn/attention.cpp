#include <limits>
#include <spool/nn/attention.hpp>
#include <spool/nn/init.hpp>
#include <spool/nn/internal/options.hpp>
#include <spool/ops/ops.hpp>

namespace spool::nn {
namespace {

constexpr std::string_view kName = "MultiheadAttention";

MultiheadAttentionOptions resolved(MultiheadAttentionOptions options, int64_t embed_dim,
                                   int64_t num_heads) {
  check(embed_dim % num_heads == 0, "{}: embed_dim {} does not divide into {} heads", kName,
        embed_dim, num_heads);
  detail::fraction(kName, "dropout", options.dropout);
  options.kdim = detail::at_least(1, kName, "kdim", options.kdim.value_or(embed_dim));
  options.vdim = detail::at_least(1, kName, "vdim", options.vdim.value_or(embed_dim));
  return options;
}

Tensor projection(bool wanted, int64_t rows, std::optional<int64_t> cols) {
  return wanted ? init::xavier_uniform(empty({rows, cols.value_or(0)})) : Tensor();
}

Tensor additive(std::string_view name, const Tensor& mask, DType dtype) {
  if (is_floating(mask.dtype())) return mask;
  check(mask.dtype() == DType::Bool, "{} must be bool or floating-point, not {}", name,
        mask.dtype());
  return where(mask, -std::numeric_limits<double>::infinity(), zeros({}, dtype));
}

}  // namespace

MultiheadAttention::MultiheadAttention(int64_t embed_dim, int64_t num_heads,
                                       const MultiheadAttentionOptions& options)
    : embed_dim_(detail::at_least(1, kName, "embed_dim", embed_dim)),
      num_heads_(detail::at_least(1, kName, "num_heads", num_heads)),
      options_(resolved(options, embed_dim, num_heads)),
      in_proj_weight(parameter("in_proj_weight",
                               projection(options_.kdim == embed_dim && options_.vdim == embed_dim,
                                          3 * embed_dim, embed_dim))),
      q_proj_weight(
          parameter("q_proj_weight", projection(!in_proj_weight.defined(), embed_dim, embed_dim))),
      k_proj_weight(parameter("k_proj_weight",
                              projection(!in_proj_weight.defined(), embed_dim, options_.kdim))),
      v_proj_weight(parameter("v_proj_weight",
                              projection(!in_proj_weight.defined(), embed_dim, options_.vdim))),
      in_proj_bias(parameter("in_proj_bias", options.bias ? zeros({3 * embed_dim}) : Tensor())),
      out_proj(child("out_proj", Linear(embed_dim, embed_dim, {.bias = options.bias}))) {
  if (options.bias) init::constant(out_proj.bias, 0);
}

AttentionOutput MultiheadAttention::operator()(const Tensor& query, const Tensor& key,
                                               const Tensor& value, const AttendOptions& options) {
  return call([&] { return forward({query, key, value}, options); }, query, key, value);
}

AttentionOutput MultiheadAttention::forward(const Tensors& inputs, const AttendOptions& options) {
  const Tensor& query = inputs[0];
  const Tensor& key = inputs[1];
  const Tensor& value = inputs[2];
  const int64_t last = query.dim() - 1;
  const bool batched = last == 2;
  const int64_t samples_axis = options_.batch_first ? 0 : 1;
  check((last == 1 || batched) && key.dim() == query.dim() && query.size(-1) == embed_dim_ &&
            key.size(-1) == options_.kdim &&
            value.shape() == key.shape().replaced(last, options_.vdim.value_or(0)) &&
            (!batched || key.size(samples_axis) == query.size(samples_axis)),
        "query {}, key {} and value {} must be [{}, size] or [length, size], with sizes {}, {} and "
        "{}, and as many values as keys",
        query.shape(), key.shape(), value.shape(), options_.batch_first ? "N, length" : "length, N",
        embed_dim_, options_.kdim.value_or(0), options_.vdim.value_or(0));

  // Views take [..., heads, size] to [N, heads, length, size] and back.
  const Dims to_heads = !batched               ? Dims{1, 0, 2}
                        : options_.batch_first ? Dims{0, 2, 1, 3}
                                               : Dims{1, 2, 0, 3};
  Tensors heads = project(inputs);
  for (Tensor& x : heads) {
    x = permute(reshape(x, x.shape().erased(last).joined({num_heads_, embed_dim_ / num_heads_})),
                to_heads);
  }
  const Shape scores = heads[0].shape().replaced(last + 1, heads[1].size(-2));
  const AttentionOptions settings{.attn_mask = merged_mask(options, scores, query),
                                  .dropout_p = is_training() ? options_.dropout : 0,
                                  .is_causal = options.is_causal};
  Tensor weights =
      options.need_weights ? attention_weights(heads[0], heads[1], settings) : Tensor();
  const Tensor mixed = options.need_weights
                           ? matmul(weights, heads[2])
                           : scaled_dot_product_attention(heads[0], heads[1], heads[2], settings);
  if (options.need_weights && options.average_attn_weights) weights = mean(weights, -3);
  return {out_proj(flatten(movedim(mixed, Dims::iota(last + 2), to_heads), last)), weights};
}

Tensors MultiheadAttention::project(const Tensors& inputs) const {
  const bool packed = in_proj_weight.defined();
  if (packed && inputs[0].is_same(inputs[1]) && inputs[0].is_same(inputs[2])) {
    return split(linear(inputs[0], in_proj_weight, in_proj_bias), embed_dim_, -1);
  }
  const Tensors weights = packed ? Tensors(split(in_proj_weight, embed_dim_))
                                 : Tensors{q_proj_weight, k_proj_weight, v_proj_weight};
  const std::vector<Tensor> biases =
      in_proj_bias.defined() ? split(in_proj_bias, embed_dim_) : std::vector<Tensor>(3);
  Tensors projected;
  for (int i = 0; i < 3; ++i) projected.push_back(linear(inputs[i], weights[i], biases[i]));
  return projected;
}

// Both masks as one that is added to `scores`, which is [N, heads, L, S] or lacks N.
Tensor MultiheadAttention::merged_mask(const AttendOptions& options, const Shape& scores,
                                       const Tensor& query) const {
  const Shape samples = scores.slice(0, scores.size() - 3);
  const Shape plane = scores.slice(scores.size() - 2, scores.size());
  Tensor merged;
  if (const Tensor& mask = options.attn_mask; mask.defined()) {
    const Shape per_head = plane.inserted(0, samples.product() * num_heads_);
    check(mask.shape() == plane || mask.shape() == per_head,
          "attn_mask is {}, but must be {} or {}", mask.shape(), plane, per_head);
    merged = additive("attn_mask", mask.dim() == 2 ? mask : reshape(mask, scores), query.dtype());
  }
  if (const Tensor& mask = options.key_padding_mask; mask.defined()) {
    check(mask.shape() == samples.joined({plane[1]}), "key_padding_mask is {}, but must be {}",
          mask.shape(), samples.joined({plane[1]}));
    const Tensor padding = additive("key_padding_mask",
                                    reshape(mask, samples.joined({1, 1, plane[1]})), query.dtype());
    merged = merged.defined() ? merged + padding : padding;
  }
  return merged;
}

std::unique_ptr<Module> MultiheadAttention::rebuild() const {
  return std::make_unique<MultiheadAttention>(embed_dim_, num_heads_, options_);
}

}  // namespace spool::nn
