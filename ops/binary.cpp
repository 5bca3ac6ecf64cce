#include <spool/kernels/binary.hpp>
#include <spool/ops/internal/elementwise.hpp>

namespace spool {
namespace {

struct Add final : BinaryOp {
  explicit Add(DType dtype) : BinaryOp("add", kernels::add, dtype) {}
  Tensor left_gradient(Arg grad) override { return grad; }
  Tensor right_gradient(Arg grad) override { return grad; }
};

struct Sub final : BinaryOp {
  explicit Sub(DType dtype) : BinaryOp("sub", kernels::sub, dtype) {}
  Tensor left_gradient(Arg grad) override { return grad; }
  Tensor right_gradient(Arg grad) override { return -grad; }
};

struct Mul final : BinaryOp {
  explicit Mul(DType dtype) : BinaryOp("mul", kernels::mul, dtype) {}
  void keep(Arg a, Arg b, Arg /*y*/) override {
    const Tensor none;
    save(needs_grad(1) ? a : none);
    save(needs_grad(0) ? b : none);
  }
  Tensor left_gradient(Arg grad) override { return product(grad, 1, !needs_grad(1)); }
  Tensor right_gradient(Arg grad) override { return product(grad, 0, true); }

  // After the last use of `grad`, its buffer may take the result.
  Tensor product(Arg grad, std::size_t operand, bool is_last) {
    if (is_grad_enabled() || !is_floating(grad.dtype())) return grad * conj(saved(operand));
    const Tensor& other = saved_constant(operand);
    if (is_last) return map_gradient(kernels::mul, grad, other);
    return map_unrecorded(kernels::mul, {grad.array(), other.array()}, grad, grad.dtype());
  }
};

struct Div final : BinaryOp {
  explicit Div(DType dtype) : BinaryOp("div", kernels::div, dtype) {}
  void keep(Arg /*a*/, Arg b, Arg y) override {
    save(b);
    save(needs_grad(1) ? y : Tensor());
  }
  Tensor left_gradient(Arg grad) override { return grad / conj(saved(0)); }
  Tensor right_gradient(Arg grad) override { return -grad * conj(saved(1) / saved(0)); }
};

struct FloorDivide final : BinaryOp {
  explicit FloorDivide(DType dtype) : BinaryOp("floor_divide", kernels::floor_divide, dtype) {}
  Tensor left_gradient(Arg grad) override { return zero_gradient(grad); }
  Tensor right_gradient(Arg grad) override { return zero_gradient(grad); }
};

// y = a - quotient * b, with the quotient rounded one way or another.
struct Modulo final : BinaryOp {
  using BinaryOp::BinaryOp;
  void keep(Arg a, Arg b, Arg y) override {
    if (!needs_grad(1)) return;
    save(a);
    save(b);
    save(y);
  }
  Tensor left_gradient(Arg grad) override { return grad; }
  Tensor right_gradient(Arg grad) override {
    const Tensor b = saved(1);
    if (!is_grad_enabled()) {
      return map_unrecorded(kernels::modulo_backward,
                            {grad.array(), saved(0).array(), b.array(), saved(2).array()}, grad,
                            grad.dtype());
    }
    return -grad * round((widened(saved(0)) - where(b == 0, 0, saved(2))) / b);
  }
};

struct SquaredDifference final : BinaryOpOfBoth {
  explicit SquaredDifference(DType dtype)
      : BinaryOpOfBoth("squared_difference", kernels::squared_difference, dtype) {}
  Tensor left_gradient(Arg grad) override { return 2 * grad * (saved(0) - saved(1)); }
  Tensor right_gradient(Arg grad) override { return 2 * grad * (saved(1) - saved(0)); }
};

// The larger or the smaller of two. At a tie each gets half the gradient.
struct Choose final : BinaryOpOfBoth {
  Choose(std::string_view name, bool larger, DType dtype)
      : BinaryOpOfBoth(name, larger ? kernels::maximum : kernels::minimum, dtype), larger(larger) {}
  Tensor left_gradient(Arg grad) override { return share(grad, larger ? 0 : 1); }
  Tensor right_gradient(Arg grad) override { return share(grad, larger ? 1 : 0); }

  Attributes attributes() const override { return {{"larger", int64_t{larger}}}; }

  // The gradient wherever operand `high` is not below the other.
  Tensor share(Arg grad, std::size_t high) {
    const Tensor a = cast(saved(high), grad.dtype());
    const Tensor b = cast(saved(1 - high), grad.dtype());
    if (is_grad_enabled()) return where(a < b, 0, where(a == b, grad / 2, grad));
    return map_unrecorded(kernels::maximum_backward, {grad.array(), a.array(), b.array()}, grad,
                          grad.dtype());
  }

  bool larger;
};

// The dtype of an op that has no meaning for bool.
DType number_type(std::string_view op, const Operand& a, const Operand& b) {
  const DType dtype = result_type(a, b);
  check(dtype != DType::Bool, "{}: is not defined for bool", op);
  return dtype;
}

}  // namespace

DType division_type(std::string_view op, const Operand& a, const Operand& b) {
  const DType dtype = number_type(op, a, b);
  check(!is_integer(dtype) || a.numel() == 0 || all(b).item<bool>(),
        "{}: an integer is divided by zero", op);
  return dtype;
}

Tensor operator+(Operand a, Operand b) {
  const DType dtype = result_type(a, b);
  return apply<Add>({std::move(a), std::move(b)}, dtype);
}

Tensor operator-(Operand a, Operand b) {
  const DType dtype = number_type("sub", a, b);
  return apply<Sub>({std::move(a), std::move(b)}, dtype);
}

Tensor operator*(Operand a, Operand b) {
  const DType dtype = result_type(a, b);
  return apply<Mul>({std::move(a), std::move(b)}, dtype);
}

Tensor operator/(Operand a, Operand b) {
  const DType dtype = at_least_floating(result_type(a, b));
  return apply<Div>({std::move(a), std::move(b)}, dtype);
}

Tensor add(const Operand& a, const Operand& b) { return a + b; }
Tensor sub(const Operand& a, const Operand& b) { return a - b; }
Tensor mul(const Operand& a, const Operand& b) { return a * b; }
Tensor div(const Operand& a, const Operand& b) { return a / b; }

Tensor add_n(const std::vector<Tensor>& tensors) {
  check(!tensors.empty(), "add_n: the list of tensors is empty");
  Tensor total = tensors.size() == 1 ? clone(tensors[0]) : tensors[0];
  for (std::size_t i = 1; i < tensors.size(); ++i) {
    broadcast_shapes("add_n", total.shape(), tensors[i].shape());
    total = total + tensors[i];
  }
  return total;
}

Tensor lerp(const Tensor& start, const Tensor& end, const Operand& weight) {
  check_floating("lerp", start);
  check_floating("lerp", end);
  broadcast_shapes("lerp", broadcast_shapes("lerp", start.shape(), end.shape()), weight.shape());
  // Measuring from the nearer end keeps both ends exact.
  const Tensor span = end - start;
  if (weight.is_number()) {
    const auto share = weight.item<double>();
    return share < 0.5 ? start + share * span : end - (1 - share) * span;
  }
  const Tensor is_early = weight < 0.5;
  return where(is_early, start, end) + where(is_early, weight, weight - 1) * span;
}

Tensor scaled_add(const Operand& c1, const Tensor& a, const Operand& c2, const Tensor& b) {
  broadcast_shapes("scaled_add", broadcast_shapes("scaled_add", c1.shape(), a.shape()),
                   broadcast_shapes("scaled_add", c2.shape(), b.shape()));
  return c1 * a + c2 * b;
}

Tensor floor_divide(const Operand& a, const Operand& b) {
  return apply<FloorDivide>({a, b}, division_type("floor_divide", a, b));
}

Tensor remainder(const Operand& a, const Operand& b) {
  return apply<Modulo>({a, b}, "remainder", kernels::remainder, division_type("remainder", a, b));
}

Tensor fmod(const Operand& a, const Operand& b) {
  return apply<Modulo>({a, b}, "fmod", kernels::fmod, division_type("fmod", a, b));
}

Tensor squared_difference(const Operand& a, const Operand& b) {
  return apply<SquaredDifference>({a, b}, number_type("squared_difference", a, b));
}

Tensor larger_of(std::string_view op, const Operand& a, const Operand& b) {
  return apply<Choose>({a, b}, op, true, result_type(a, b));
}

Tensor smaller_of(std::string_view op, const Operand& a, const Operand& b) {
  return apply<Choose>({a, b}, op, false, result_type(a, b));
}

Tensor maximum(const Operand& a, const Operand& b) { return larger_of("maximum", a, b); }
Tensor minimum(const Operand& a, const Operand& b) { return smaller_of("minimum", a, b); }

}  // namespace spool
