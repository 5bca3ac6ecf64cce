#pragma once

// What the implementations of most ops share.

#include <spool/autograd/function.hpp>
#include <spool/core/internal/function_ref.hpp>
#include <spool/kernels/map.hpp>
#include <spool/ops/internal/checks.hpp>
#include <spool/ops/ops.hpp>

namespace spool {

/// An op that does no arithmetic on its elements, and so takes strings too.
class Rearrangement : public Function {
 public:
  using Function::Function;
  bool takes_strings() const final { return true; }
};

/// The elements of an optional tensor; undefined if it is.
const Array& array_or_none(const Tensor& tensor);

/// `x` in the dtype that floating-point kernels compute it in: 16-bit floats become float32.
/// An undefined tensor stays so.
Tensor widened(const Tensor& x);

/// `x`, with one axis if it has none. Ops along an axis treat a scalar so.
inline Tensor at_least_vector(const Tensor& x) { return x.dim() == 0 ? reshape(x, {1}) : x; }

/// One number per channel, in a shape that broadcasts along axis 1 of a tensor with `rank` axes.
Tensor along_channels(const Tensor& values, int64_t rank);

/// The dtype that PyTorch gives `a + b`.
DType result_type(const Operand& a, const Operand& b);

/// float32 for bool and integers, which hold no fractions; else `dtype`.
constexpr DType at_least_floating(DType dtype) {
  return dtype <= DType::Int64 ? DType::Float32 : dtype;
}

/// An uninitialised array of `shape`, laid out like the first of `inputs` that fills that shape.
Array empty_for(const Shape& shape, DType dtype, const Tensors& inputs);

/// An uninitialised array of `model`'s rank: channels-last if that is, else row-major.
Array empty_in_layout_of(const Array& model, const Shape& shape, DType dtype);

/// A buffer shaped and laid out like `like`, for an elementwise result that may overwrite `grad`.
/// It is `grad`'s own when nobody else can see that, which saves a trip through memory.
Array reuse_or_empty_like(const Tensor& grad, const Array& like);

/// `formula(grad, saved)` outside the tape, in `grad`'s buffer if that is free. For fused
/// backwards. `saved` broadcasts to `grad`.
Tensor map_gradient(const kernels::Formula& formula, const Tensor& grad, const Tensor& saved,
                    std::span<const double> settings = {});

/// Undoes a broadcast for a gradient: sums `grad` down to `shape`.
Tensor sum_to(const Tensor& grad, const Shape& shape);

/// The gradient before `activation`, from its output `y` and the gradient after it.
Tensor activation_backward(Activation activation, const Tensor& grad, const Tensor& y);

/// For a fused op's backward when a graph is wanted: the gradients of `inputs`, taken from
/// `composed`, which computes the same output from ordinary ops.
Tensors differentiate(FunctionRef<Tensor(const Tensors&)> composed, const Tensors& inputs,
                      const Tensor& grad_output);

}  // namespace spool
