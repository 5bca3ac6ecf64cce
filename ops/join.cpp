#include <spool/kernels/copy.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

struct Concat final : Rearrangement {
  explicit Concat(int64_t dim) : Rearrangement("concat"), dim(dim) {}
  Tensors forward(const Tensors& in) override {
    Shape shape = in[0].shape().replaced(dim, 0);
    DType dtype = in[0].dtype();
    for (const Tensor& part : in) {
      check(part.dim() == shape.size() && part.shape().erased(dim) == shape.erased(dim),
            "concat: shapes {} and {} differ outside axis {}", in[0].shape(), part.shape(), dim);
      check_convertible("concat", part.dtype(), dtype);
      sizes.push_back(part.size(dim));
      shape[dim] += part.size(dim);
      dtype = promote_types(dtype, part.dtype());
    }
    const Array out = empty_in_layout_of(in[0].array(), shape, dtype);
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

struct Split final : Rearrangement {
  Split(std::vector<int64_t> sizes, int64_t dim, bool is_clamped = false)
      : Rearrangement("split"), sizes(std::move(sizes)), dim(dim), is_clamped(is_clamped) {}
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
  Attributes attributes() const override {
    return {{"dim", dim}, {"is_clamped", int64_t{is_clamped}}};
  }

  std::vector<int64_t> sizes;
  int64_t dim;
  bool is_clamped;  // Whether a cut that was asked for lay beyond the axis.
};

struct Unstack final : Rearrangement {
  explicit Unstack(int64_t dim) : Rearrangement("unstack"), dim(dim) {}
  Tensors forward(const Tensors& in) override {
    Tensors parts;
    for (int64_t i = 0; i < in[0].size(dim); ++i) {
      parts.push_back(Tensor(in[0].array().selected(dim, i)));
    }
    return parts;
  }
  Tensors backward(const Tensors& grads) override { return {stack(grads, dim)}; }
  Attributes attributes() const override { return {{"dim", dim}}; }

  int64_t dim;
};

}  // namespace

Tensor concat(const std::vector<Tensor>& tensors, int64_t dim) {
  check(!tensors.empty(), "concat: the list of tensors is empty");
  Tensors parts;
  for (const Tensor& part : tensors) parts.push_back(at_least_vector(part));
  return apply<Concat>(parts, normalize_axis("concat", dim, parts[0].dim()));
}

Tensor stack(const std::vector<Tensor>& tensors, int64_t dim) {
  check(!tensors.empty(), "stack: the list of tensors is empty");
  dim = normalize_axis("stack", dim, tensors[0].dim() + 1);
  Tensors parts;
  for (const Tensor& part : tensors) {
    check(part.shape() == tensors[0].shape(), "stack: shapes {} and {} differ", tensors[0].shape(),
          part.shape());
    check_convertible("stack", part.dtype(), tensors[0].dtype());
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
  dim = normalize_axis("split", dim, x.dim());
  const int64_t length = x.size(dim);
  std::vector<int64_t> sizes(length / size, size);
  if (length % size != 0 || length == 0) sizes.push_back(length % size);
  return apply_all<Split>({x}, sizes, dim, size > length);
}

std::vector<Tensor> tensor_split(const Tensor& x, const std::vector<int64_t>& indices,
                                 int64_t dim) {
  dim = normalize_axis("tensor_split", dim, x.dim());
  const int64_t length = x.size(dim);
  std::vector<int64_t> sizes;
  bool is_clamped = false;
  int64_t start = 0;
  for (const int64_t index : indices) {
    const int64_t end = std::clamp<int64_t>(index < 0 ? index + length : index, 0, length);
    check(end >= start, "tensor_split: index {} comes before the previous one, {}", index, start);
    sizes.push_back(end - start);
    is_clamped |= index < -length || index > length;
    start = end;
  }
  sizes.push_back(length - start);
  return apply_all<Split>({x}, sizes, dim, is_clamped);
}

std::vector<Tensor> chunk(const Tensor& x, int64_t chunks, int64_t dim) {
  check(chunks > 0, "chunk: the number of chunks, {}, is not positive", chunks);
  const int64_t length = x.size(normalize_axis("chunk", dim, x.dim()));
  if (length == 0) return split(x, std::vector<int64_t>(chunks, 0), dim);
  return split(x, (length - 1) / chunks + 1, dim);
}

std::vector<Tensor> unstack(const Tensor& x, int64_t dim) {
  dim = normalize_axis("unstack", dim, x.dim());
  if (x.size(dim) == 0) return {};
  return apply_all<Unstack>({x}, dim);
}

}  // namespace spool
