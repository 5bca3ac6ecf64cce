#include <spool/kernels/copy.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

struct Concat final : Function {
  explicit Concat(int64_t dim) : Function("concat"), dim(dim) {}
  Tensors forward(const Tensors& in) override {
    Shape shape = in[0].shape().replaced(dim, 0);
    DType dtype = in[0].dtype();
    for (const Tensor& part : in) {
      check(part.dim() == shape.size() && part.shape().erased(dim) == shape.erased(dim),
            "concat: shapes {} and {} differ outside axis {}", in[0].shape(), part.shape(), dim);
      sizes.push_back(part.size(dim));
      shape[dim] += part.size(dim);
      dtype = promote_types(dtype, part.dtype());
    }
    const bool channels_last = shape.size() > 3 && !in[0].is_contiguous() &&
                               in[0].array().has_strides(channels_last_strides(in[0].shape()));
    const Array out = Array::empty(
        shape, channels_last ? channels_last_strides(shape) : contiguous_strides(shape), dtype);
    int64_t start = 0;
    for (const Tensor& part : in) {
      kernels::copy(out.sliced(dim, start, part.size(dim)), part.array());
      start += part.size(dim);
    }
    return {Tensor(out)};
  }
  Tensors backward(const Tensors& grads) override {
    std::vector<Tensor> parts = split(grads[0], sizes, dim);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (needs_grad(i)) parts[i] = cast(parts[i], input_dtype(i));
    }
    return parts;
  }
  Attributes attributes() const override { return {{"dim", dim}}; }

  int64_t dim;
  std::vector<int64_t> sizes;
};

struct Split final : Function {
  Split(std::vector<int64_t> sizes, int64_t dim)
      : Function("split"), sizes(std::move(sizes)), dim(dim) {}
  Tensors forward(const Tensors& in) override {
    Tensors parts;
    int64_t start = 0;
    for (const int64_t size : sizes) {
      parts.push_back(Tensor(in[0].array().sliced(dim, start, size)));
      start += size;
    }
    return parts;
  }
  Tensors backward(const Tensors& grads) override { return {concat(grads, dim)}; }
  Attributes attributes() const override { return {{"dim", dim}}; }

  std::vector<int64_t> sizes;
  int64_t dim;
};

}  // namespace

Tensor concat(const std::vector<Tensor>& tensors, int64_t dim) {
  check(!tensors.empty(), "concat: the list of tensors is empty");
  Tensors parts;
  for (const Tensor& part : tensors) parts.push_back(part.dim() == 0 ? reshape(part, {1}) : part);
  return apply<Concat>(parts, normalize_axis("concat", dim, parts[0].dim()));
}

Tensor stack(const std::vector<Tensor>& tensors, int64_t dim) {
  check(!tensors.empty(), "stack: the list of tensors is empty");
  dim = normalize_axis("stack", dim, tensors[0].dim() + 1);
  Tensors parts;
  for (const Tensor& part : tensors) {
    check(part.shape() == tensors[0].shape(), "stack: shapes {} and {} differ", tensors[0].shape(),
          part.shape());
    parts.push_back(unsqueeze(part, dim));
  }
  return apply<Concat>(parts, dim);
}

std::vector<Tensor> split(const Tensor& x, const std::vector<int64_t>& sizes, int64_t dim) {
  dim = normalize_axis("split", dim, x.dim());
  int64_t total = 0;
  for (const int64_t size : sizes) {
    check(size >= 0 && size <= x.size(dim), "split: size {} does not fit axis {} of {}", size, dim,
          x.shape());
    total += size;
  }
  check(total == x.size(dim), "split: the sizes add up to {}, but axis {} of {} has {}", total, dim,
        x.shape(), x.size(dim));
  if (sizes.empty()) return {};
  return apply_all<Split>({x}, sizes, dim);
}

std::vector<Tensor> split(const Tensor& x, int64_t size, int64_t dim) {
  check(size > 0, "split: the size {} is not positive", size);
  const int64_t length = x.size(normalize_axis("split", dim, x.dim()));
  std::vector<int64_t> sizes(length / size, size);
  if (length % size != 0 || length == 0) sizes.push_back(length % size);
  return split(x, sizes, dim);
}

}  // namespace spool
