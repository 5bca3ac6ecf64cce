#include <spool/kernels/binary.hpp>
#include <spool/kernels/unary.hpp>
#include <spool/ops/internal/elementwise.hpp>

namespace spool {
namespace {

struct MakeComplex final : BinaryOp {
  MakeComplex() : BinaryOp("complex", kernels::make_complex, DType::Complex64) {}
  Tensor left_gradient(Arg grad) override { return real(grad); }
  Tensor right_gradient(Arg grad) override { return imag(grad); }
};

}  // namespace

Tensor complex(const Operand& real, const Operand& imag) {
  check(result_type(real, imag) != DType::Complex64,
        "complex: the parts must be real, not {} and {}", real.dtype(), imag.dtype());
  return apply<MakeComplex>({real, imag});
}

Tensor real(const Tensor& x) { return x.dtype() == DType::Complex64 ? cast(x, DType::Float32) : x; }

Tensor imag(const Tensor& x) {
  return unary(x, {.name = "imag",
                   .formula = kernels::imag,
                   .gradient = [](Arg grad, Arg /*kept*/) { return complex(0, grad); },
                   .result = DType::Float32});
}

Tensor conj(const Tensor& x) {
  if (x.dtype() != DType::Complex64) return x;
  return unary(
      x, {"conj", kernels::conj, Keep::Nothing, [](Arg grad, Arg /*kept*/) { return conj(grad); }});
}

}  // namespace spool
