#include <spool/kernels/binary.hpp>
#include <spool/ops/internal/elementwise.hpp>

namespace spool {
namespace {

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

Tensor logical(std::string_view op, const kernels::Formula& formula, const Tensor& a,
               const Tensor& b) {
  return compare(op, formula, cast(a, DType::Bool), cast(b, DType::Bool));
}

// On integers these operators would be expected to work bit by bit.
const Operand& only_bool(std::string_view op, const Operand& x) {
  check(x.dtype() == DType::Bool, "operator{}: needs bool, not {}; compare with zero first", op,
        x.dtype());
  return x;
}

}  // namespace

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

Tensor logical_and(const Operand& a, const Operand& b) {
  return logical("logical_and", kernels::minimum, a, b);
}

Tensor logical_or(const Operand& a, const Operand& b) {
  return logical("logical_or", kernels::maximum, a, b);
}

Tensor logical_xor(const Operand& a, const Operand& b) {
  return logical("logical_xor", kernels::not_equal, a, b);
}

Tensor logical_not(const Tensor& x) { return compare("logical_not", kernels::equal, x, false); }

Tensor operator&(const Operand& a, const Operand& b) {
  return logical_and(only_bool("&", a), only_bool("&", b));
}

Tensor operator|(const Operand& a, const Operand& b) {
  return logical_or(only_bool("|", a), only_bool("|", b));
}

Tensor operator^(const Operand& a, const Operand& b) {
  return logical_xor(only_bool("^", a), only_bool("^", b));
}

Tensor operator~(const Tensor& x) {
  only_bool("~", x);
  return logical_not(x);
}

}  // namespace spool
