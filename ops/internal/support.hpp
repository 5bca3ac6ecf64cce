#pragma once

// What the implementations of most ops share.

#include <spool/autograd/function.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/core/internal/function_ref.hpp>
#include <spool/kernels/map.hpp>
#include <spool/ops/ops.hpp>

namespace spool {

/// The elements of an optional tensor; undefined if it is.
const Array& array_or_none(const Tensor& tensor);

/// Throws, naming `op` and the dtype, unless `x` is of a real floating-point type.
void check_floating(std::string_view op, const Tensor& x);

/// Throws, naming `op` and both dtypes, unless `other` is undefined or has `x`'s dtype.
void check_same_dtype(std::string_view op, const Tensor& x, const Tensor& other);

/// Throws, naming `op` and the dtype, unless `formula` has a meaning for `dtype`.
void check_supported(std::string_view op, const kernels::Formula& formula, DType dtype);

/// `x` in the dtype that floating-point kernels compute it in: 16-bit floats become float32.
/// An undefined tensor stays so.
Tensor widened(const Tensor& x);

/// The dtype that PyTorch gives `a + b`.
DType result_type(const Operand& a, const Operand& b);

/// float32 for bool and integers, which hold no fractions; else `dtype`.
constexpr DType at_least_floating(DType dtype) {
  return dtype <= DType::Int64 ? DType::Float32 : dtype;
}

/// An uninitialised array of `shape`, laid out like the first of `inputs` that fills that shape.
Array empty_for(const Shape& shape, DType dtype, const Tensors& inputs);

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

/// An option with one number per spatial axis, given as that or as one number for all `rank`.
/// Throws, naming `op` and `option`, if it is neither or if a number is below `least`.
Dims per_axis(std::string_view op, std::string_view option, const Dims& values, int64_t rank,
              int64_t least);

}  // namespace spool
