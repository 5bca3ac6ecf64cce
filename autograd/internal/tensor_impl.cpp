#include <spool/autograd/internal/overwrite.hpp>
#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/kernels/binary.hpp>
#include <spool/kernels/copy.hpp>

namespace spool {

bool TensorImpl::is_sole_owner(const Tensor& tensor) {
  const TensorImpl& impl = tensor.impl();
  if (!is_only_handle(tensor) || impl.edge.node != nullptr || !impl.array.is_dense()) return false;
  if (!impl.base.defined()) return impl.array.is_held_only_by(1);
  return is_only_handle(impl.base) && impl.array.is_held_only_by(2) &&
         impl.base.numel() == impl.array.numel();
}

bool TensorImpl::catch_up(const Tensor& tensor) {
  const TensorImpl& impl = *tensor.impl_;
  if (!impl.base.defined() || impl.base.impl_->rewrites == impl.rewrites) return true;
  if (!impl.array.shares_storage(impl.base.array())) return true;  // The base has been converted.
  if (!impl.is_plain_view || impl.array.is_broadcast()) return false;
  follow_base(tensor);
  return true;
}

const Edge& TensorImpl::current_edge(std::string_view op, const Tensor& tensor) {
  static const Edge none;
  if (!tensor.defined()) return none;
  check(
      catch_up(tensor),
      "{}: a view that is broadcast, or was taken under NoGrad or by a custom op, is used after a "
      "recorded write to its elements; take the view again after the write",
      op);
  return tensor.impl_->edge;
}

Tensor TensorImpl::make(Array array, Edge edge) {
  Tensor tensor(std::move(array));
  tensor.impl_->edge = std::move(edge);
  return tensor;
}

Leaf::Leaf(const Array& array)
    : Function("leaf"),
      strides_(array.is_dense() ? array.strides() : contiguous_strides(array.shape())) {}

Tensors Leaf::backward(const Tensors& grads) {
  const Array& incoming = grads[0].array();
  if (grad.defined()) {
    kernels::map(kernels::add, grad.array(), {grad.array(), incoming});
    grad.array().mark_written();
  } else if (TensorImpl::is_sole_owner(grads[0]) && incoming.has_strides(strides_)) {
    grad = Tensor(incoming);
  } else {
    grad = Tensor(Array::empty(incoming.shape(), strides_, incoming.dtype()));
    kernels::copy(grad.array(), incoming);
  }
  return {};
}

}  // namespace spool
