#include <spool/kernels/copy.hpp>
#include <spool/ops/internal/indexing.hpp>

namespace spool {
namespace {

// (int64 indices, weight) -> rows. `padding` is -1 if there is none.
struct Embedding final : Function {
  explicit Embedding(int64_t padding) : Function("embedding"), padding(padding) {}
  Tensors forward(const Tensors& in) override {
    const Tensor indices = contiguous(flatten(in[0]));
    save(indices);
    const Array rows = Array::empty({indices.numel(), in[1].size(1)}, in[1].dtype());
    kernels::gather(rows, in[1].array(), 0, indices.array().unsqueezed(1));
    const Shape shape = in[0].shape().joined({in[1].size(1)});
    return {Tensor(rows.view(shape, contiguous_strides(shape)))};
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor indices = saved(0);
    const Shape& shape = input_shape(1);
    const Tensor rows = reshape(grads[0], {indices.numel(), shape[1]});
    if (is_grad_enabled()) {
      return {{}, unsorted_segment_sum(rows, where(indices == padding, -1, indices), shape[0])};
    }
    const Tensor wide = widened(rows);
    const Array sums = kernels::full(shape, 0, wide.dtype());
    kernels::scatter(sums, 0, indices.array().unsqueezed(1), wide.array(), kernels::Collision::Add);
    if (padding >= 0) kernels::fill(sums.selected(0, padding), 0);
    return {{}, cast(Tensor(sums), input_dtype(1))};
  }
  Attributes attributes() const override { return {{"padding_idx", padding}}; }

  int64_t padding;
};

}  // namespace

Tensor embedding(const Tensor& indices, const Tensor& weight, std::optional<int64_t> padding_idx) {
  check_floating("embedding", weight);
  check(weight.dim() == 2, "embedding: weight {} is not [count, size]", weight.shape());
  const int64_t count = weight.size(0);
  int64_t padding = -1;
  if (padding_idx) {
    check(*padding_idx >= -count && *padding_idx < count,
          "embedding: padding_idx {} is out of range [{}, {})", *padding_idx, -count, count);
    padding = *padding_idx < 0 ? *padding_idx + count : *padding_idx;
  }
  return apply<Embedding>({checked_index("embedding", indices, count), weight}, padding);
}

}  // namespace spool
