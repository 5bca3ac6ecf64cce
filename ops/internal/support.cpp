#include <spool/autograd/grad.hpp>
#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

enum class Kind : std::uint8_t { Bool, Integer, Floating, Complex };

Kind kind_of(DType dtype) {
  if (dtype == DType::Bool) return Kind::Bool;
  if (is_integer(dtype)) return Kind::Integer;
  return is_floating(dtype) ? Kind::Floating : Kind::Complex;
}

// Tensors with axes outrank those without, which outrank numbers.
int rank_of(const Operand& x) {
  if (x.is_number()) return 0;
  return x.dim() == 0 ? 1 : 2;
}

DType own_type(const Operand& x) {
  return x.is_number() && x.dtype() == DType::Float64 ? DType::Float32 : x.dtype();
}

bool is_reusable(const Tensor& grad, const Array& like) {
  return TensorImpl::is_sole_owner(grad) && grad.array().has_strides(like.strides());
}

}  // namespace

const Array& array_or_none(const Tensor& tensor) {
  static const Array none;
  return tensor.defined() ? tensor.array() : none;
}

Tensor widened(const Tensor& x) {
  return x.defined() && is_floating(x.dtype()) ? cast(x, kernels::compute_type(x.dtype())) : x;
}

Tensor along_channels(const Tensor& values, int64_t rank) {
  return reshape(values, Dims::filled(rank - 1, 1).replaced(0, values.numel()));
}

DType result_type(const Operand& a, const Operand& b) {
  if (rank_of(a) != rank_of(b)) {
    const DType strong = own_type(rank_of(a) > rank_of(b) ? a : b);
    const DType weak = own_type(rank_of(a) > rank_of(b) ? b : a);
    if (kind_of(weak) <= kind_of(strong)) return strong;
  }
  return promote_types(own_type(a), own_type(b));
}

Array empty_for(const Shape& shape, DType dtype, const Tensors& inputs) {
  for (const Tensor& input : inputs) {
    const Array& array = input.array();
    if (array.shape() == shape && !array.is_broadcast()) return Array::empty_like(array, dtype);
  }
  return Array::empty(shape, dtype);
}

Array empty_in_layout_of(const Array& model, const Shape& shape, DType dtype) {
  check_shape(shape);
  const bool channels_last = shape.size() > 3 && !model.is_contiguous() &&
                             model.has_strides(channels_last_strides(model.shape()));
  return Array::empty(
      shape, channels_last ? channels_last_strides(shape) : contiguous_strides(shape), dtype);
}

Array reuse_or_empty_like(const Tensor& grad, const Array& like) {
  return is_reusable(grad, like) ? grad.array() : Array::empty_like(like, grad.dtype());
}

Tensor map_gradient(const kernels::Formula& formula, const Tensor& grad, const Tensor& saved,
                    std::span<const double> settings) {
  const Array& like = (saved.shape() == grad.shape() ? saved : grad).array();
  Tensor out = is_reusable(grad, like) ? grad : Tensor(Array::empty_like(like, grad.dtype()));
  kernels::map(formula, out.array(), {grad.array(), saved.array()}, grad.dtype(), settings);
  return out;
}

Tensor sum_to(const Tensor& grad, const Shape& shape) {
  if (grad.shape() == shape) return grad;
  const int64_t extra = grad.dim() - shape.size();
  Dims axes;
  for (int64_t axis = 0; axis < grad.dim(); ++axis) {
    if (axis < extra || shape[axis - extra] != grad.shape()[axis]) axes.push_back(axis);
  }
  return reshape(sum(grad, axes, true), shape);
}

Tensors differentiate(FunctionRef<Tensor(const Tensors&)> composed, const Tensors& inputs,
                      const Tensor& grad_output) {
  // Fresh nodes keep the derivatives partial, even if one input was computed from another.
  Tensors aliases;
  std::vector<Tensor> variables;
  for (const Tensor& input : inputs) {
    aliases.push_back(input.requires_grad() ? reshape(input, input.shape()) : input);
    if (input.requires_grad()) variables.push_back(aliases[aliases.size() - 1]);
  }
  const std::vector<Tensor> found =
      grad({composed(aliases)}, variables,
           {.grad_outputs = {grad_output}, .create_graph = true, .allow_unused = true});
  Tensors grads;
  auto next = found.begin();
  for (const Tensor& input : inputs) grads.push_back(input.requires_grad() ? *next++ : Tensor());
  return grads;
}

}  // namespace spool
