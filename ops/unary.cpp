#include <spool/kernels/unary.hpp>
#include <spool/ops/internal/elementwise.hpp>

namespace spool {
namespace {

struct Neg final : UnaryOp {
  Neg() : UnaryOp("neg", kernels::neg, Keep::Nothing) {}
  Tensor gradient(const Tensor& grad, const Tensor& /*kept*/) override { return -grad; }
};

struct Exp final : UnaryOp {
  Exp() : UnaryOp("exp", kernels::exp, Keep::Output) {}
  Tensor gradient(const Tensor& grad, const Tensor& y) override { return grad * y; }
};

struct Log final : UnaryOp {
  Log() : UnaryOp("log", kernels::log, Keep::Input) {}
  Tensor gradient(const Tensor& grad, const Tensor& x) override { return grad / x; }
};

struct Sqrt final : UnaryOp {
  Sqrt() : UnaryOp("sqrt", kernels::sqrt, Keep::Output) {}
  Tensor gradient(const Tensor& grad, const Tensor& y) override { return grad / (2 * y); }
};

struct Tanh final : UnaryOp {
  Tanh() : UnaryOp("tanh", kernels::tanh, Keep::Output) {}
  Tensor gradient(const Tensor& grad, const Tensor& y) override {
    return is_grad_enabled() ? grad * (1 - y * y) : map_gradient(kernels::tanh_backward, grad, y);
  }
};

}  // namespace

Tensor neg(const Tensor& x) {
  check(x.dtype() != DType::Bool, "neg: is not defined for bool");
  return apply<Neg>({x});
}

Tensor exp(const Tensor& x) { return apply<Exp>({x}); }
Tensor log(const Tensor& x) { return apply<Log>({x}); }
Tensor sqrt(const Tensor& x) { return apply<Sqrt>({x}); }
Tensor tanh(const Tensor& x) { return apply<Tanh>({x}); }

}  // namespace spool
