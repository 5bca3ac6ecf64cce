#include <spool/core/internal/parallel.hpp>
#include <spool/core/internal/scratch.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/workspace.hpp>

namespace spool::kernels {

Workspace::~Workspace() {
  for (; scratches_ > 0; --scratches_) detail::pop_scratch();
}

Array Workspace::empty(const Shape& shape, const Strides& strides, DType dtype) {
  constexpr int64_t kMostScratchBytes = int64_t{4} << 20;  // A thread never gives scratch back.
  const int64_t bytes = shape.product() * size_of(dtype);
  if (!is_inside_piece() || bytes > kMostScratchBytes) return Array::empty(shape, strides, dtype);
  void* data = detail::push_scratch(bytes);
  ++scratches_;
  return Array::borrow(data, shape, strides, dtype);
}

Array Workspace::channels_last(const Array& from) {
  if (!from.defined()) return from;
  const Strides strides = channels_last_strides(from.shape());
  if (from.has_strides(strides)) return from.view(from.shape(), strides);
  Array dense = empty(from.shape(), strides, from.dtype());
  copy(dense, from);
  return dense;
}

Array borrowed(const Array& whole, int64_t axis, int64_t first, int64_t count) {
  return Array::borrow(whole.data() + first * whole.stride(axis) * size_of(whole.dtype()),
                       whole.shape().replaced(axis, count), whole.strides(), whole.dtype());
}

}  // namespace spool::kernels
