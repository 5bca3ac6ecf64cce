#pragma once

// The forward half of elementwise ops, so that each op states only its formula and its gradient.

#include <spool/ops/internal/support.hpp>

namespace spool {

/// What an elementwise op keeps for backward.
enum class Keep : std::uint8_t { Nothing, Input, Output };

/// y = formula(x). Integers become float32 unless the formula has a meaning for them.
class UnaryOp : public Function {
 public:
  UnaryOp(std::string_view name, const kernels::Formula& formula, Keep keep)
      : Function(name), formula_(formula), keep_(keep) {}

  Tensors forward(const Tensors& in) final;
  Tensors backward(const Tensors& grads) final;

 protected:
  /// The gradient of x, from that of y and from what was kept.
  virtual Tensor gradient(const Tensor& grad, const Tensor& kept) = 0;

 private:
  const kernels::Formula& formula_;
  Keep keep_;
};

/// y = formula(a, b), broadcast and promoted.
class BinaryOp : public Function {
 public:
  BinaryOp(std::string_view name, const kernels::Formula& formula, DType dtype)
      : Function(name), formula_(formula), dtype_(dtype) {}

  Tensors forward(const Tensors& in) final;
  Tensors backward(const Tensors& grads) final;

 protected:
  /// Saves what the wanted gradients will need.
  virtual void keep(const Tensor& /*a*/, const Tensor& /*b*/, const Tensor& /*y*/) {}
  /// The gradient of a, in y's shape.
  virtual Tensor left_gradient(const Tensor& grad) = 0;
  /// The gradient of b, in y's shape.
  virtual Tensor right_gradient(const Tensor& grad) = 0;

 private:
  const kernels::Formula& formula_;
  DType dtype_;
};

/// formula(a, b) as bool, computed in the operands' common dtype.
Tensor compare(std::string_view name, const kernels::Formula& formula, const Operand& a,
               const Operand& b);

}  // namespace spool
