#include <spool/kernels/copy.hpp>
#include <spool/kernels/sort.hpp>
#include <spool/ops/internal/indexing.hpp>

namespace spool {
namespace {

struct Order final : Function {
  Order(std::string_view name, int64_t dim, int64_t count, bool descending)
      : Function(name), dim(dim), count(count), descending(descending) {}
  Tensors forward(const Tensors& in) override {
    const int64_t last = in[0].dim() - 1;
    const Array positions =
        kernels::sorted_positions(in[0].array().transposed(dim, last), count, descending);
    return {Tensor(kernels::contiguous(positions.transposed(dim, last)))};
  }
  Tensors backward(const Tensors& /*grads*/) override { return {}; }
  Attributes attributes() const override {
    return {{"dim", dim}, {"k", count}, {"descending", int64_t{descending}}};
  }

  int64_t dim, count;
  bool descending;
};

// The positions of the first `k` elements in order; by default, of all.
Tensor order(std::string_view op, const Tensor& x, int64_t dim, std::optional<int64_t> k,
             bool descending) {
  check_real(op, x.dtype());
  const Tensor values = at_least_vector(x);
  dim = normalize_axis(op, dim, values.dim());
  const int64_t count = k.value_or(values.size(dim));
  check(count >= 0 && count <= values.size(dim), "{}: cannot take {} elements along axis {} of {}",
        op, count, dim, x.shape());
  const Tensor indices = apply<Order>({values}, op, dim, count, descending);
  return x.dim() == 0 && count == 1 ? reshape(indices, {}) : indices;
}

Sorted with_values(const Tensor& x, int64_t dim, const Tensor& indices) {
  if (x.dim() == 0) return {gather(x, 0, indices), indices};
  return {gather_along("gather", x, dim < 0 ? dim + x.dim() : dim, indices), indices};
}

}  // namespace

Sorted sort(const Tensor& x, int64_t dim, bool descending) {
  return with_values(x, dim, order("sort", x, dim, {}, descending));
}

Tensor argsort(const Tensor& x, int64_t dim, bool descending) {
  return order("argsort", x, dim, {}, descending);
}

Sorted topk(const Tensor& x, int64_t k, int64_t dim, bool largest) {
  return with_values(x, dim, order("topk", x, dim, k, largest));
}

}  // namespace spool
