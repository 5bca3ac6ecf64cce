#include <spool/ops/internal/matrix.hpp>

namespace spool {
namespace {

Shape batch_of(const Tensor& a) { return a.shape().slice(0, a.dim() - 2); }

Tensor as_matrices(const Tensor& scalars) {
  return reshape(scalars, scalars.shape().joined({1, 1}));
}

// `b`, broadcast to the batch that it shares with `a`.
Tensor right_hand_sides(std::string_view op, const Tensor& a, const Tensor& b) {
  const Shape batch = broadcast_shapes(op, batch_of(a), batch_of(b));
  return batch == batch_of(b) ? b : broadcast_to(b, batch.joined({b.size(-2), b.size(-1)}));
}

Tensor identity_like(const Tensor& a) {
  return broadcast_to(eye(a.size(-1), a.size(-1), a.dtype()), a.shape());
}

// (a, b) -> x. Gradients are not `strict`: for a singular matrix they are not finite.
struct Solve final : Function {
  Solve(std::string_view name, bool strict) : Function(name), strict(strict) {}
  Tensors forward(const Tensors& in) override {
    const kernels::LuFactors lu = kernels::lu_factor(in[0].array());
    if (strict) check_no_failure(name(), in[0], lu.singular, "is singular");
    const Tensor x = result_like(in[0], kernels::lu_solve(lu, in[1].array()));
    save(in[0]);
    save(needs_grad(0) ? x : Tensor());
    return {x};
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor grad_b = apply<Solve>({transposed(saved(0)), grads[0]}, name(), false);
    if (!needs_grad(0)) return {{}, grad_b};
    return {-sum_to(matmul(grad_b, transposed(saved(1))), input_shape(0)), grad_b};
  }

  bool strict;
};

struct Inverse final : Function {
  Inverse() : Function("inverse") {}
  Tensors forward(const Tensors& in) override {
    const Tensor x = apply<Solve>({in[0], identity_like(in[0])}, name(), true);
    save(x);
    return {x};
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor x = transposed(saved(0));
    return {-matmul(x, matmul(grads[0], x))};
  }
};

struct SolveTriangular final : Function {
  SolveTriangular(bool upper, bool unit) : Function("solve_triangular"), upper(upper), unit(unit) {}
  Tensors forward(const Tensors& in) override {
    const Tensor x =
        result_like(in[0], kernels::triangular_solve(in[0].array(), in[1].array(), upper, unit));
    save(in[0]);
    save(needs_grad(0) ? x : Tensor());
    return {x};
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor grad_b = apply<SolveTriangular>({transposed(saved(0)), grads[0]}, !upper, unit);
    if (!needs_grad(0)) return {{}, grad_b};
    const Tensor whole = -sum_to(matmul(grad_b, transposed(saved(1))), input_shape(0));
    return {upper ? triu(whole, unit ? 1 : 0) : tril(whole, unit ? -1 : 0), grad_b};
  }
  Attributes attributes() const override {
    return {{"upper", int64_t{upper}}, {"unitriangular", int64_t{unit}}};
  }

  bool upper, unit;
};

// The cofactors of u diag(s) vh, which unlike det(a) a^-T exist for singular matrices too.
Tensor cofactors_by_svd(const Tensor& a) {
  const kernels::SvdFactors svd = kernels::svd(a.array(), false);
  const Tensor u(svd.u);
  const Tensor vh(svd.vh);
  const Tensor is_own = eye(a.size(-1), a.size(-1), DType::Bool);
  const Tensor others = prod(where(is_own, 1, unsqueeze(Tensor(svd.s), -1)), -2, true);
  return as_matrices(det(u) * det(vh)) * matmul(u * others, vh);
}

// The derivative of the determinant.
struct Cofactors final : Function {
  Cofactors() : Function("det") {}
  Tensors forward(const Tensors& in) override {
    const kernels::LuFactors lu = kernels::lu_factor(in[0].array());
    const Tensor determinant = as_matrices(Tensor(lu.determinant));
    Tensor c =
        determinant * transposed(Tensor(kernels::lu_solve(lu, identity_like(in[0]).array())));
    if (lu.singular) c = where(determinant == 0, cofactors_by_svd(in[0]), c);
    c = cast(c, in[0].dtype());
    save(in[0]);
    save(c);
    return {c};
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor c = saved(1);
    const Tensor along = sum(grads[0] * c, {-2, -1}, true) * c;
    return {(along - matmul(c, matmul(transposed(grads[0]), c))) / as_matrices(det(saved(0)))};
  }
};

struct Det final : Function {
  Det() : Function("det") {}
  Tensors forward(const Tensors& in) override {
    save(in[0]);
    return {result_like(in[0], kernels::lu_factor(in[0].array()).determinant)};
  }
  Tensors backward(const Tensors& grads) override {
    return {as_matrices(grads[0]) * apply<Cofactors>({saved(0)})};
  }
};

struct Slogdet final : Function {
  Slogdet() : Function("slogdet") {}
  Tensors forward(const Tensors& in) override {
    save(in[0]);
    const kernels::LuFactors lu = kernels::lu_factor(in[0].array());
    return {result_like(in[0], lu.sign), result_like(in[0], lu.log_abs)};
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor a = saved(0);
    return {as_matrices(grads[1]) * apply<Solve>({transposed(a), identity_like(a)}, name(), false)};
  }
};

}  // namespace

Tensor solve(const Tensor& a, const Tensor& b) {
  check_square("solve", a);
  check_same_dtype("solve", a, b);
  const bool vectors = b.dim() == 1 || b.shape() == a.shape().erased(a.dim() - 1);
  check(b.dim() > 0 && b.size(vectors ? -1 : -2) == a.size(-1),
        "solve: matrix {} does not fit the right-hand side {}", a.shape(), b.shape());
  const Tensor columns = right_hand_sides("solve", a, vectors ? unsqueeze(b, -1) : b);
  const Tensor x = apply<Solve>({a, columns}, "solve", true);
  return vectors ? squeeze(x, -1) : x;
}

Tensor solve_triangular(const Tensor& a, const Tensor& b, bool upper,
                        const TriangularOptions& options) {
  constexpr std::string_view kOp = "solve_triangular";
  check_square(kOp, a);
  check_same_dtype(kOp, a, b);
  check_matrices(kOp, b);
  check(b.size(options.left ? -2 : -1) == a.size(-1),
        "{}: matrix {} does not fit the right-hand side {}", kOp, a.shape(), b.shape());
  if (options.left) {
    return apply<SolveTriangular>({a, right_hand_sides(kOp, a, b)}, upper, options.unitriangular);
  }
  return transposed(
      solve_triangular(transposed(a), transposed(b), !upper, {true, options.unitriangular}));
}

Tensor inverse(const Tensor& a) {
  check_square("inverse", a);
  return apply<Inverse>({a});
}

Tensor det(const Tensor& a) {
  check_square("det", a);
  return apply<Det>({a});
}

SignedLog slogdet(const Tensor& a) {
  check_square("slogdet", a);
  const Tensors results = apply_all<Slogdet>({a});
  return {results[0], results[1]};
}

}  // namespace spool
