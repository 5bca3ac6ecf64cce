#include <spool/kernels/binary.hpp>
#include <spool/ops/internal/elementwise.hpp>

namespace spool {
namespace {

struct Add final : BinaryOp {
  explicit Add(DType dtype) : BinaryOp("add", kernels::add, dtype) {}
  Tensor left_gradient(const Tensor& grad) override { return grad; }
  Tensor right_gradient(const Tensor& grad) override { return grad; }
};

struct Sub final : BinaryOp {
  explicit Sub(DType dtype) : BinaryOp("sub", kernels::sub, dtype) {}
  Tensor left_gradient(const Tensor& grad) override { return grad; }
  Tensor right_gradient(const Tensor& grad) override { return -grad; }
};

struct Mul final : BinaryOp {
  explicit Mul(DType dtype) : BinaryOp("mul", kernels::mul, dtype) {}
  void keep(const Tensor& a, const Tensor& b, const Tensor& /*y*/) override {
    save(needs_grad(1) ? a : Tensor());
    save(needs_grad(0) ? b : Tensor());
  }
  Tensor left_gradient(const Tensor& grad) override { return grad * saved(1); }
  Tensor right_gradient(const Tensor& grad) override { return grad * saved(0); }
};

struct Div final : BinaryOp {
  explicit Div(DType dtype) : BinaryOp("div", kernels::div, dtype) {}
  void keep(const Tensor& /*a*/, const Tensor& b, const Tensor& y) override {
    save(b);
    save(needs_grad(1) ? y : Tensor());
  }
  Tensor left_gradient(const Tensor& grad) override { return grad / saved(0); }
  Tensor right_gradient(const Tensor& grad) override { return -grad * (saved(1) / saved(0)); }
};

struct Where final : Function {
  explicit Where(DType dtype) : Function("where"), dtype(dtype) {}
  Tensors forward(const Tensors& in) override {
    const Shape shape = broadcast_shapes("where", in[0].shape(),
                                         broadcast_shapes("where", in[1].shape(), in[2].shape()));
    const Array out = empty_for(shape, dtype, {in[1], in[2], in[0]});
    kernels::map(kernels::where, out, {in[0].array(), in[1].array(), in[2].array()});
    save(in[0]);
    return {Tensor(out)};
  }
  Tensors backward(const Tensors& grads) override {
    const auto part = [&](std::size_t i, const Operand& chosen, const Operand& other) {
      if (!needs_grad(i)) return Tensor();
      return cast(sum_to(where(saved(0), chosen, other), input_shape(i)), input_dtype(i));
    };
    return {Tensor(), part(1, grads[0], 0), part(2, 0, grads[0])};
  }

  DType dtype;
};

}  // namespace

Tensor add(const Operand& a, const Operand& b) { return apply<Add>({a, b}, result_type(a, b)); }

Tensor sub(const Operand& a, const Operand& b) {
  check(result_type(a, b) != DType::Bool, "sub: is not defined for bool");
  return apply<Sub>({a, b}, result_type(a, b));
}

Tensor mul(const Operand& a, const Operand& b) { return apply<Mul>({a, b}, result_type(a, b)); }

Tensor div(const Operand& a, const Operand& b) {
  return apply<Div>({a, b}, at_least_floating(result_type(a, b)));
}

Tensor eq(const Operand& a, const Operand& b) { return compare("eq", kernels::equal, a, b); }
Tensor ne(const Operand& a, const Operand& b) { return compare("ne", kernels::not_equal, a, b); }
Tensor lt(const Operand& a, const Operand& b) { return compare("lt", kernels::less, a, b); }
Tensor le(const Operand& a, const Operand& b) { return compare("le", kernels::less_equal, a, b); }
Tensor gt(const Operand& a, const Operand& b) { return compare("gt", kernels::greater, a, b); }
Tensor ge(const Operand& a, const Operand& b) {
  return compare("ge", kernels::greater_equal, a, b);
}

Tensor where(const Tensor& condition, const Operand& a, const Operand& b) {
  check(condition.dtype() == DType::Bool, "where: the condition is {}, not bool",
        condition.dtype());
  return apply<Where>({condition, a, b}, result_type(a, b));
}

}  // namespace spool
