#pragma once

// What elementwise ops share, so that each states only its formula and its gradient.

#include <functional>
#include <spool/ops/internal/support.hpp>

namespace spool {

using Arg = const Tensor&;

/// What an elementwise op keeps for backward.
enum class Keep : std::uint8_t { Nothing, Input, Output };

/// A number that a formula takes after its inputs.
struct Setting {
  std::string_view name;
  double value = 0;
};

inline constexpr std::size_t kMaxSettings = 2;

/// All there is to an op of one tensor.
struct UnaryRule {
  std::string_view name;
  const kernels::Formula& formula;
  Keep keep = Keep::Nothing;
  /// The gradient of x, made of ops, from that of y and from what was kept. Without it, zero.
  std::function<Tensor(Arg grad, Arg kept)> gradient = {};
  /// The same in one pass, for when no graph of it is wanted.
  const kernels::Formula* fused_gradient = nullptr;
  /// Both formulas take these.
  SmallVector<Setting, kMaxSettings> settings = {};
  /// The dtype of y, if it is not the one computed in.
  std::optional<DType> result = {};
};

/// y = rule.formula(x). Integers become float32 unless the formula has a meaning for them.
Tensor unary(const Tensor& x, UnaryRule rule);

/// y = formula(a, b), broadcast and computed in `dtype`.
class BinaryOp : public Function {
 public:
  BinaryOp(std::string_view name, const kernels::Formula& formula, DType dtype)
      : Function(name), formula_(formula), dtype_(dtype) {}

  Tensors forward(const Tensors& in) final;
  Tensors backward(const Tensors& grads) final;

 protected:
  /// Saves what the wanted gradients will need.
  virtual void keep(Arg /*a*/, Arg /*b*/, Arg /*y*/) {}
  /// The gradient of a, in y's shape.
  virtual Tensor left_gradient(Arg grad) = 0;
  /// The gradient of b, in y's shape.
  virtual Tensor right_gradient(Arg grad) = 0;

 private:
  const kernels::Formula& formula_;
  DType dtype_;
};

/// A BinaryOp whose gradients need both operands, which are saved(0) and saved(1).
class BinaryOpOfBoth : public BinaryOp {
 public:
  using BinaryOp::BinaryOp;

 protected:
  void keep(Arg a, Arg b, Arg /*y*/) final {
    save(a);
    save(b);
  }
};

/// formula(a, b) as bool, computed in the operands' common dtype.
Tensor compare(std::string_view name, const kernels::Formula& formula, const Operand& a,
               const Operand& b);

/// formula(inputs..., settings...) outside the tape, shaped like `model` and computed in its dtype.
Tensor map_unrecorded(const kernels::Formula& formula,
                      std::initializer_list<kernels::ArrayRef> inputs, const Tensor& model,
                      DType result, std::span<const double> settings = {});

/// The dtype of a floor division or a remainder. Throws, naming `op`, for bool and for an integer
/// divided by zero.
DType division_type(std::string_view op, const Operand& a, const Operand& b);

/// The gradient of a step function: zeros, which stay on the tape as `grad` does.
Tensor zero_gradient(const Tensor& grad);

/// a / b, but zero where b is, and so are its derivatives.
Tensor quotient_or_zero(const Tensor& a, const Tensor& b);

// clamp, maximum and minimum under the name of an op that is built on them.
Tensor clamp_between(std::string_view op, const Tensor& x, double low, double high);
Tensor larger_of(std::string_view op, const Operand& a, const Operand& b);
Tensor smaller_of(std::string_view op, const Operand& a, const Operand& b);

}  // namespace spool
