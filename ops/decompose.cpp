#include <spool/ops/internal/matrix.hpp>

namespace spool {
namespace {

Tensor as_row(const Tensor& vector) { return unsqueeze(vector, -2); }
Tensor as_column(const Tensor& vector) { return unsqueeze(vector, -1); }
Tensor as_diagonal(const Tensor& vector) {
  return where(eye(vector.size(-1), vector.size(-1), DType::Bool), as_row(vector), 0);
}
Tensor skew(const Tensor& a) { return a - transposed(a); }
Tensor mirror_lower(const Tensor& a) { return tril(a) + transposed(tril(a, -1)); }

// What nothing depends on adds nothing, even where equal or zero values leave it undetermined.
Tensor divide_if_used(const Tensor& numerator, const Tensor& denominator) {
  return numerator / where(logical_and(numerator == 0, denominator == 0), 1, denominator);
}

// The gradient of the first `count` columns of a basis. Any further ones are an arbitrary choice.
Tensor determined_columns(std::string_view op, const Tensor& grad, int64_t count) {
  if (grad.size(-1) == count) return grad;
  check(!any(slice(grad, -1, count) != 0).item<bool>(),
        "{}: vectors past the first {} are not unique, so they have no gradient; use the reduced "
        "decomposition",
        op, count);
  return slice(grad, -1, 0, count);
}

struct Cholesky final : Function {
  Cholesky() : Function("cholesky") {}
  Tensors forward(const Tensors& in) override {
    const auto [lower, indefinite] = kernels::cholesky(in[0].array());
    check_no_failure(name(), in[0], indefinite, "is not positive definite");
    const Tensor l = result_like(in[0], lower);
    save(l);
    return {l};
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor l = saved(0);
    const Tensor middle = 0.5 * mirror_lower(matmul(transposed(l), tril(grads[0])));
    return {
        solve_triangular(l, solve_triangular(transposed(l), middle, true), false, {.left = false})};
  }
};

struct QrOp final : Function {
  explicit QrOp(bool complete) : Function("qr"), complete(complete) {}
  Tensors forward(const Tensors& in) override {
    const kernels::QrFactors factors = kernels::qr(in[0].array(), complete);
    Tensors results{result_like(in[0], factors.q), result_like(in[0], factors.r)};
    for (const Tensor& result : results) save(result);
    return results;
  }
  // With a = q [r1 r2] and a square r1, the first columns of a determine q, and r2 = q^T a2.
  Tensors backward(const Tensors& grads) override {
    const int64_t k = std::min(saved(0).size(-2), saved(1).size(-1));
    const Tensor q = slice(saved(0), -1, 0, k);
    const Tensor r = slice(saved(1), -2, 0, k);
    const Tensor grad_r = triu(slice(grads[1], -2, 0, k));
    const Tensor grad_r2 = slice(grad_r, -1, k);
    const Tensor grad_q = determined_columns(name(), grads[0], k) +
                          matmul(q, matmul(slice(r, -1, k), transposed(grad_r2)));
    const Tensor r1 = slice(r, -1, 0, k);
    const Tensor m =
        matmul(r1, transposed(slice(grad_r, -1, 0, k))) - matmul(transposed(grad_q), q);
    const Tensor grad_a1 = solve_triangular(transposed(r1), grad_q + matmul(q, mirror_lower(m)),
                                            false, {.left = false});
    return {concat({grad_a1, matmul(q, grad_r2)}, -1)};
  }
  Attributes attributes() const override { return {{"complete", int64_t{complete}}}; }

  bool complete;
};

struct SvdOp final : Function {
  explicit SvdOp(bool full) : Function("svd"), full(full) {}
  Tensors forward(const Tensors& in) override {
    const auto [u, s, vh, not_finite] = kernels::svd(in[0].array(), full);
    check_no_failure(name(), in[0], not_finite, "is not finite");
    Tensors results{result_like(in[0], u), result_like(in[0], s), result_like(in[0], vh)};
    for (const Tensor& result : results) save(result);
    return results;
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor s = saved(1);
    const int64_t k = s.size(-1);
    const Tensor u = slice(saved(0), -1, 0, k);
    const Tensor v = slice(transposed(saved(2)), -1, 0, k);
    const Tensor grad_u = determined_columns(name(), grads[0], k);
    const Tensor grad_v = determined_columns(name(), transposed(grads[2]), k);
    const Tensor within_u = matmul(transposed(u), grad_u);
    const Tensor within_v = matmul(transposed(v), grad_v);
    // Dividing by the two factors of s_j^2 - s_i^2 in turn keeps clear of overflow.
    const Tensor turn = skew(within_u) * as_row(s) + as_column(s) * skew(within_v);
    const Tensor core =
        divide_if_used(divide_if_used(turn, as_row(s) + as_column(s)), as_row(s) - as_column(s));
    Tensor left = matmul(u, core + as_diagonal(grads[1]));
    // The longer vectors can also move out of their span.
    if (u.size(-2) > k) left = left + divide_if_used(grad_u - matmul(u, within_u), as_row(s));
    const Tensor grad = matmul(left, transposed(v));
    if (v.size(-2) == k) return {grad};
    return {grad + matmul(u, transposed(divide_if_used(grad_v - matmul(v, within_v), as_row(s))))};
  }
  Attributes attributes() const override { return {{"full_matrices", int64_t{full}}}; }

  bool full;
};

struct EighOp final : Function {
  EighOp() : Function("eigh") {}
  Tensors forward(const Tensors& in) override {
    const auto [values, vectors, not_finite] = kernels::eigh(in[0].array());
    check_no_failure(name(), in[0], not_finite, "is not finite");
    Tensors results{result_like(in[0], values), result_like(in[0], vectors)};
    for (const Tensor& result : results) save(result);
    return results;
  }
  Tensors backward(const Tensors& grads) override {
    const Tensor values = saved(0);
    const Tensor v = saved(1);
    const Tensor core = divide_if_used(0.5 * skew(matmul(transposed(v), grads[1])),
                                       as_row(values) - as_column(values));
    return {matmul(matmul(v, core + as_diagonal(grads[0])), transposed(v))};
  }
};

}  // namespace

Tensor cholesky(const Tensor& a, bool upper) {
  check_square("cholesky", a);
  return upper ? transposed(apply<Cholesky>({transposed(a)})) : apply<Cholesky>({a});
}

Qr qr(const Tensor& a, QrMode mode) {
  check_matrices("qr", a);
  const Tensors results = apply_all<QrOp>({a}, mode == QrMode::Complete);
  return {results[0], results[1]};
}

Svd svd(const Tensor& a, bool full_matrices) {
  check_matrices("svd", a);
  const Tensors results = apply_all<SvdOp>({a}, full_matrices);
  return {results[0], results[1], results[2]};
}

Eigh eigh(const Tensor& a, bool upper) {
  check_square("eigh", a);
  const Tensors results = apply_all<EighOp>({upper ? transposed(a) : a});
  return {results[0], results[1]};
}

}  // namespace spool
