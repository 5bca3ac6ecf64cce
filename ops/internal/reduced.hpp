#pragma once

#include <spool/kernels/reduce.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {

/// The axes that a reduction removes, and the shapes on either side of it.
struct Reduced {
  Reduced(std::string_view op, const Tensor& x, const Dims& dims, bool keepdim);

  Dims axes;
  Shape kept_shape;   ///< The input's, with one on each of `axes`.
  Shape shape;        ///< The output's.
  int64_t count = 1;  ///< The elements that go into each result.
};

/// An op that removes axes.
class ReductionOp : public Function {
 public:
  ReductionOp(std::string_view name, const Reduced& reduced) : Function(name), reduced(reduced) {}

  Attributes attributes() const override { return {{"dims", reduced.axes}}; }

 protected:
  /// `x` folded over the axes, in kept_shape and in its compute type.
  Tensor fold(kernels::Fold how, const Tensor& x) const {
    return Tensor(kernels::reduce(how, x.array(), reduced.axes));
  }
  /// A result in kept_shape as the op's output.
  Tensor output(const Tensor& folded, DType dtype) const;
  /// The output, or its gradient, in a shape that broadcasts against the input.
  Tensor aligned(const Tensor& y) const { return reshape(y, reduced.kept_shape); }

  Reduced reduced;
};

/// The dtype of a sum or a product: bool and integers give int64.
constexpr DType total_type(DType dtype) { return is_differentiable(dtype) ? dtype : DType::Int64; }

}  // namespace spool
