#include <spool/kernels/copy.hpp>
#include <spool/ops/internal/reduced.hpp>

namespace spool {

Reduced::Reduced(std::string_view op, const Tensor& x, const Dims& dims, bool keepdim)
    : axes(normalize_axes(op, dims, std::max<int64_t>(x.dim(), 1))), kept_shape(x.shape()) {
  if (dims.empty() || x.dim() == 0) axes = Dims::iota(x.dim());
  for (int64_t axis = 0; axis < x.dim(); ++axis) {
    if (axes.contains(axis)) count *= std::exchange(kept_shape[axis], 1);
    if (keepdim || !axes.contains(axis)) shape.push_back(kept_shape[axis]);
  }
}

Tensor ReductionOp::output(const Tensor& folded, DType dtype) const {
  return Tensor(*kernels::with_dtype(folded.array(), dtype).reshaped(reduced.shape));
}

}  // namespace spool
