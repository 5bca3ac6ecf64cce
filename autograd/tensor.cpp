#include <spool/autograd/internal/tape.hpp>
#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/autograd/tensor.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/kernels/copy.hpp>

namespace spool {

Tensor::Tensor(Array array) {
  if (array.defined()) impl_ = detail::make_recycled<TensorImpl>(std::move(array));
}

TensorImpl& Tensor::impl() const {
  check(defined(),
        "the tensor is undefined: it was never assigned, or is a gradient that backward has not "
        "reached");
  return *impl_;
}

const Array& Tensor::array() const { return impl().array; }

int64_t Tensor::size(int64_t axis) const { return shape()[normalize_axis("size", axis, dim())]; }

void Tensor::read(const Array& from, void* to, DType dtype) {
  kernels::copy(Array::borrow(to, from.shape(), contiguous_strides(from.shape()), dtype), from);
}

const Array& Tensor::only_element() const {
  check(numel() == 1, "item: the tensor has shape {}, not one element", shape());
  return array();
}

Array Tensor::element(const Dims& index) const {
  check(index.size() == dim(), "at: index {} does not fit shape {}", index, shape());
  int64_t offset = 0;
  for (int64_t axis = 0; axis < dim(); ++axis) {
    const int64_t size = shape()[axis];
    check(index[axis] >= -size && index[axis] < size, "at: index {} is out of range for shape {}",
          index, shape());
    offset += (index[axis] < 0 ? index[axis] + size : index[axis]) * strides()[axis];
  }
  return array().view({}, {}, offset);
}

void* Tensor::checked_data(DType wanted) const {
  check(dtype() == wanted, "data: the tensor is {}, not {}", dtype(), wanted);
  check(is_contiguous(), "data: shape {} with strides {} is not row-major; call contiguous() first",
        shape(), strides());
  array().mark_exposed();
  return array().data();
}

bool Tensor::requires_grad() const {
  if (!defined()) return false;
  TensorImpl::catch_up(*this);
  return impl_->edge.node != nullptr;
}

bool Tensor::is_leaf() const { return !requires_grad() || Leaf::at(impl_->edge) != nullptr; }

Tensor Tensor::set_requires_grad(bool requires_grad) const {
  TensorImpl& self = impl();
  if (requires_grad == this->requires_grad()) return *this;
  if (requires_grad) {
    check(is_differentiable(dtype()),
          "set_requires_grad: {} tensors cannot have a gradient; cast() it first", dtype());
    self.base = Tensor();
    if (Leaf* thawed = Leaf::at(self.frozen)) {
      thawed->grad = Tensor();  // A graph from before the freeze may have run meanwhile.
      self.edge = std::exchange(self.frozen, {});
    } else {
      Tape::append(std::make_shared<Leaf>(array()), {this, 1});
    }
  } else {
    check(is_leaf(), "set_requires_grad: the tensor is the result of {}; use detach()",
          impl_->edge.node->name());
    set_grad({});
    self.frozen = std::exchange(self.edge, {});
  }
  return *this;
}

Tensor Tensor::grad() const {
  if (const Leaf* leaf = Leaf::at(impl().edge)) return leaf->grad;
  if (!requires_grad()) return {};
  fail("grad: only leaves collect gradients; for this result of {}, use grad(output, input)",
       impl_->edge.node->name());
}

void Tensor::set_grad(const Tensor& gradient) const {
  Leaf* leaf = Leaf::at(impl().edge);
  if (!gradient.defined()) {
    if (leaf != nullptr) leaf->grad = Tensor();
    return;
  }
  check(leaf != nullptr, "set_grad: the tensor is not a leaf that requires a gradient");
  check(gradient.shape() == shape() && gradient.dtype() == dtype(),
        "set_grad: the gradient is {} {}, but the tensor is {} {}", gradient.dtype(),
        gradient.shape(), dtype(), shape());
  leaf->grad = Tensor();
  leaf->backward({gradient});
}

void Tensor::backward(const BackwardOptions& options) const { backward(Tensor(), options); }

void Tensor::backward(const Tensor& gradient, const BackwardOptions& options) const {
  run_backward_pass("backward", {.outputs = {*this},
                                 .seeds = {gradient},
                                 .inputs = {},
                                 .retain_graph = options.retain_graph});
}

}  // namespace spool
