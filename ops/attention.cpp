#include <cmath>
#include <limits>
#include <spool/kernels/attention/attention.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

constexpr double kHidden = -std::numeric_limits<double>::infinity();

// The checked options of a call. The mask, an input of the op, travels beside them.
struct Settings {
  Shape heads;  // The leading axes, after broadcasting.
  double scale;
  bool causal;
  double dropout;
};

Shape leading_axes(const Tensor& x) { return x.shape().slice(0, x.dim() - 2); }

Settings check_arguments(std::string_view op, const Tensor& query, const Tensor& key,
                         const Tensor& value, const AttentionOptions& options) {
  check(query.dim() >= 2 && key.dim() >= 2 && query.size(-1) == key.size(-1),
        "{}: query {} and key {} are not [..., L, E] and [..., S, E]", op, query.shape(),
        key.shape());
  check(value.dim() >= 2 && value.size(-2) == key.size(-2),
        "{}: key {} and value {} are not [..., S, E] and [..., S, V]", op, key.shape(),
        value.shape());
  check_floating(op, query);
  check_same_dtype(op, query, key);
  check_same_dtype(op, query, value);
  check(options.dropout_p >= 0 && options.dropout_p <= 1, "{}: dropout_p {} is not between 0 and 1",
        op, options.dropout_p);
  const Shape heads = broadcast_shapes(
      op, broadcast_shapes(op, leading_axes(query), leading_axes(key)), leading_axes(value));
  if (const Tensor& mask = options.attn_mask; mask.defined()) {
    const Shape scores = heads.joined({query.size(-2), key.size(-2)});
    check(broadcasts_to(mask.shape(), scores), "{}: attn_mask {} does not broadcast to {}", op,
          mask.shape(), scores);
    check(mask.dtype() == DType::Bool || is_floating(mask.dtype()),
          "{}: attn_mask must be bool or floating-point, not {}", op, mask.dtype());
  }
  const auto size = static_cast<double>(std::max<int64_t>(query.size(-1), 1));
  return {heads, options.scale.value_or(1 / std::sqrt(size)), options.is_causal, options.dropout_p};
}

// Either kind of mask as numbers to add to the scores of `query`.
Tensor additive(const Tensor& mask, const Tensor& query) {
  if (!mask.defined()) return mask;
  const DType dtype = kernels::compute_type(query.dtype());
  return mask.dtype() == DType::Bool ? where(mask, zeros({}, dtype), kHidden) : cast(mask, dtype);
}

Tensor composed_weights(const Tensor& query, const Tensor& key, const Tensor& mask,
                        const Settings& settings) {
  Tensor scores = matmul(query * settings.scale, transpose(key, -1, -2));
  if (mask.defined()) scores = scores + mask;
  if (scores.numel() == 0) return scores;
  if (settings.causal) {
    scores = where(arange(key.size(-2)) > unsqueeze(arange(query.size(-2)), 1), kHidden, scores);
  }
  if (!mask.defined()) return dropout(softmax(scores, -1), settings.dropout);
  const Tensor blind = max(detach(scores), -1, true) == kHidden;
  return dropout(where(blind, 0, softmax(where(blind, 0, scores), -1)), settings.dropout);
}

// Dense, with the last axis innermost and the others in `model`'s order. Heads that were split off
// a projection's output can then be merged again, forward and backward, without a copy.
Array empty_in_order_of(const Array& model, int64_t cols) {
  const int64_t last = model.dim() - 1;
  Dims order = Dims::iota(last);
  if (!model.is_broadcast()) order = model.selected(last, 0).memory_order();
  const Shape shape = model.shape().replaced(last, cols);
  return Array::empty(shape, dense_strides(shape, order.joined({last})), model.dtype());
}

// (query, key, value, additive mask) -> output. None is empty.
struct Attention final : Function {
  Attention(std::string_view name, const Settings& settings) : Function(name), settings(settings) {}

  Tensors forward(const Tensors& in) override {
    if (settings.dropout > 0) stream = default_generator().next();
    const kernels::Attention job = describe(in);
    const Tensor out(empty_in_order_of(job.query, in[2].size(-1)));
    const Tensor statistics(kernels::attend(out.array(), job));
    for (const Tensor& input : in) save(input);
    save(out);
    save(statistics);
    return {out};
  }

  Tensors backward(const Tensors& grads) override {
    const Tensors in{saved(0), saved(1), saved(2), saved(3)};
    if (is_grad_enabled() && settings.dropout == 0) {
      const auto composed = [this](const Tensors& x) {
        return matmul(composed_weights(x[0], x[1], x[3], settings), x[2]);
      };
      return differentiate(composed, in, grads[0]);
    }
    const kernels::Attention job = describe(in);
    const auto room_for = [](const Array& x) { return empty_in_order_of(x, x.shape().back()); };
    const kernels::AttentionGradients found{
        room_for(job.query), room_for(job.key), room_for(job.value),
        needs_grad(3) ? kernels::full(job.mask.shape(), 0, job.mask.dtype()) : Array()};
    kernels::attend_backward(found, grads[0].array(), saved(4).array(), saved(5).array(), job);
    Tensors result;
    for (const Array& grad : {found.query, found.key, found.value, found.mask}) {
      const std::size_t i = result.size();
      result.push_back(needs_grad(i) ? sum_to(Tensor(grad), input_shape(i)) : Tensor());
    }
    return result;
  }

  Attributes attributes() const override {
    return {{"scale", settings.scale},
            {"is_causal", int64_t{settings.causal}},
            {"dropout_p", settings.dropout}};
  }

  kernels::Attention describe(const Tensors& in) const {
    const auto per_head = [&](const Tensor& x, int64_t rows, int64_t cols) {
      return x.defined() ? x.array().broadcast_to(settings.heads.joined({rows, cols})) : Array();
    };
    const int64_t queries = in[0].size(-2);
    const int64_t keys = in[1].size(-2);
    return {.query = per_head(in[0], queries, in[0].size(-1)),
            .key = per_head(in[1], keys, in[1].size(-1)),
            .value = per_head(in[2], keys, in[2].size(-1)),
            .mask = per_head(in[3], queries, keys),
            .scale = settings.scale,
            .causal = settings.causal,
            .dropout = settings.dropout,
            .stream = stream};
  }

  Settings settings;
  RandomStream stream;
};

}  // namespace

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const AttentionOptions& options) {
  constexpr std::string_view kOp = "scaled_dot_product_attention";
  const Settings settings = check_arguments(kOp, query, key, value, options);
  const Tensors in{widened(query), widened(key), widened(value),
                   additive(options.attn_mask, query)};
  const bool any_empty = query.numel() == 0 || key.numel() == 0 || value.numel() == 0;
  return cast(any_empty ? matmul(composed_weights(in[0], in[1], in[3], settings), in[2])
                        : apply<Attention>(in, kOp, settings),
              query.dtype());
}

Tensor attention_weights(const Tensor& query, const Tensor& key, const AttentionOptions& options) {
  const Settings settings = check_arguments("attention_weights", query, key, key, options);
  return cast(
      composed_weights(widened(query), widened(key), additive(options.attn_mask, query), settings),
      query.dtype());
}

}  // namespace spool
