#include <spool/kernels/copy.hpp>
#include <spool/kernels/positions.hpp>
#include <spool/ops/internal/indexing.hpp>

namespace spool {
namespace {

struct Nonzero final : Function {
  Nonzero() : Function("nonzero") {}
  Tensors forward(const Tensors& in) override {
    const Shape& shape = in[0].shape();
    const Array positions =
        kernels::true_positions(kernels::with_dtype(in[0].array(), DType::Bool));
    const Tensor out = empty({positions.numel(), shape.size()}, DType::Int64);
    if (out.numel() > 0) kernels::unravel(out.array(), positions, shape);
    return {out};
  }
  Tensors backward(const Tensors& /*grads*/) override { return {}; }
};

}  // namespace

Tensor index_select(const Tensor& x, int64_t dim, const Tensor& index) {
  const Tensor source = at_least_vector(x);
  dim = normalize_axis("index_select", dim, source.dim());
  const Tensor rows = checked_index("index_select", index, source.size(dim));
  Tensor picked = gather_along("index_select", source, dim, rows.dim() == 1 ? rows : flatten(rows));
  if (x.dim() == 0 && picked.numel() == 1) return reshape(picked, {});
  if (index.dim() <= 1) return picked;
  const Shape& shape = source.shape();
  return reshape(
      picked, shape.slice(0, dim).joined(index.shape()).joined(shape.slice(dim + 1, shape.size())));
}

Tensor gather(const Tensor& x, int64_t dim, const Tensor& index) {
  const Tensor source = at_least_vector(x);
  const Tensor places = at_least_vector(index);
  dim = normalize_axis("gather", dim, source.dim());
  check_index_shape("gather", source, dim, places);
  const Tensor picked =
      gather_along("gather", source, dim, checked_index("gather", places, source.size(dim)));
  return index.dim() == 0 ? reshape(picked, {}) : picked;
}

Tensor gather_nd(const Tensor& x, const Tensor& indices) {
  check(indices.dim() > 0 && indices.size(-1) > 0 && indices.size(-1) <= x.dim(),
        "gather_nd: the last axis of the indices {} must address 1 to {} axes of {}",
        indices.shape(), x.dim(), x.shape());
  const int64_t depth = indices.size(-1);
  const Tensor rows =
      flat_index("gather_nd", unstack(indices, -1), x.shape().slice(0, depth), false);
  return reshape(gather_along("gather_nd", flatten(x, 0, depth - 1), 0, flatten(rows)),
                 rows.shape().joined(x.shape().slice(depth, x.dim())));
}

Tensor nonzero(const Tensor& x) { return apply<Nonzero>({x}); }

}  // namespace spool
