// The hard inputs of products, linear algebra and Fourier transforms.

#include <cmath>
#include <numbers>
#include <spool/autograd/autograd.hpp>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;

namespace {

constexpr DType kDouble = DType::Float64;

Tensor noise(const Shape& shape) {
  Generator generator(7);
  return cast(randn(shape, {.generator = &generator}), kDouble);
}

void check_orthonormal_columns(const Tensor& q) {
  check_close(matmul(transpose(q), q), eye(q.size(1), kDouble), 1e-12);
}

// Long enough for Eigen's blocked code; of low rank; graded over 30 decades; zero; and scaled so
// that squares overflow or vanish.
std::vector<std::pair<Tensor, double>> hard_matrices() {
  const Tensor graded = noise({12, 12}) * exp(-6 * arange(12, kDouble));
  return {{noise({70, 55}), 1},
          {matmul(noise({9, 2}), noise({2, 14})), 1},
          {graded, 1},
          {zeros({3, 4}, kDouble), 1},
          {noise({5, 4}), 0x1p900},
          {noise({4, 5}), 0x1p-900}};
}

Tensor gradient_of(const std::function<Tensor(const Tensor&)>& f, const Tensor& at) {
  const Tensor x = clone(at).set_requires_grad();
  return grad({sum(f(x))}, {x})[0];
}

}  // namespace

TEST_CASE("decompositions rebuild hard matrices from orthonormal factors") {
  for (const auto& [a, scale] : hard_matrices()) {
    INFO(a.shape());
    const auto [q, r] = qr(a * scale, QrMode::Complete);
    check_orthonormal_columns(q);
    CHECK(identical(r, triu(r)));
    check_close(matmul(q, r / scale), a, 1e-12);

    const auto [u, s, vh] = svd(a * scale);
    const int64_t k = s.numel();
    check_orthonormal_columns(u);
    check_orthonormal_columns(vh);
    CHECK(all(slice(s, 0, 1) <= slice(s, 0, 0, -1)).item<bool>());
    CHECK(s.at<double>(-1) >= 0);
    check_close(matmul(slice(u, 1, 0, k) * (s / scale), slice(vh, 0, 0, k)), a, 1e-12);

    const Tensor gram = matmul(a, transpose(a));
    const auto [values, vectors] = eigh(gram * scale);
    check_orthonormal_columns(vectors);
    check_close(matmul(vectors * (values / scale), transpose(vectors)), gram, 1e-12);
  }
}

TEST_CASE("a singular matrix has a zero determinant, whose gradient is its cofactors") {
  const Tensor a = tensor({1.0, 2.0, 2.0, 4.0, 0.0, 1.0, 0.0, 0.0, 1.0, 2.0, 3.0, 4.0}, {3, 2, 2});
  check_values(det(a), {0, 0, -2});
  check_values(gradient_of(det, a), {4, -2, -2, 1, 0, 0, -1, 0, 4, -3, -2, 1}, 1e-12);
  check_values(slogdet(a).sign, {0, 0, -1});
  check_values(slogdet(a).logabsdet, {-INFINITY, -INFINITY, std::numbers::ln2});
  check_values(slogdet(1e30 * eye(20)).logabsdet, {600 * std::numbers::ln10});
}

TEST_CASE("equal eigenvalues and singular values have finite gradients") {
  const Tensor identity = eye(3, kDouble);
  check_close(gradient_of([](const Tensor& a) { return eigh(a).eigenvalues; }, identity), identity);
  check_close(gradient_of([](const Tensor& a) { return svd(a).s; }, eye(4, 3)), eye(4, 3));
  const Tensor at_zero = gradient_of([](const Tensor& a) { return svd(a).s; }, zeros({2, 3}));
  CHECK(all(isfinite(at_zero)).item<bool>());
}

TEST_CASE("NaN spreads through its own matrix of a batch, and unread triangles may hold it") {
  const Tensor a = stack({full({2, 2}, NAN), 2 * eye(2)});
  check_values(inverse(a), {NAN, NAN, NAN, NAN, 0.5, 0, 0, 0.5});
  check_values(det(a), {NAN, 4});
  check_values(qr(a).r, {NAN, NAN, 0, NAN, 2, 0, 0, 2});
  const Tensor lower = tensor({4.0F, NAN, 0.0F, 9.0F}, {2, 2});
  check_values(cholesky(lower), {2, 0, 0, 3});
  check_values(eigh(lower).eigenvalues, {4, 9});
  check_values(solve_triangular(lower, ones({2, 1}), false), {1.0 / 4, 1.0 / 9});
}

TEST_CASE("solvers hold on matrices that are large enough to be halved") {
  for (const int64_t n : {9, 17, 70}) {
    INFO(n);
    const Tensor a = noise({2, n, n});
    const Tensor b = noise({2, n, 67});
    check_close(matmul(a, solve(a, b)), b, 1e-9);
    check_close(slogdet(a).logabsdet, sum(log(svd(a).s), -1), 1e-10);
    check_close(slogdet(a).sign * slogdet(transpose(a, 1, 2)).sign, ones({2}, kDouble));
    const Tensor definite = matmul(a, transpose(a, 1, 2)) + eye(n, kDouble);
    const Tensor lower = cholesky(where(tril(ones({n, n}, DType::Bool)), definite, NAN));
    check_close(matmul(lower, transpose(lower, 1, 2)), definite, 1e-12);
    for (const bool upper : {false, true}) {
      const Tensor triangle = upper ? triu(definite) : tril(definite);
      check_close(matmul(triangle, solve_triangular(definite, b, upper)), b, 1e-10);
    }
  }
}

TEST_CASE("integer products are exact however large their sums grow") {
  manual_seed(3);
  for (const int64_t bound : {int64_t{100}, int64_t{1} << 20, int64_t{1} << 27}) {
    const Tensor a = randint(-bound, bound, {2, 20, 30});
    const Tensor b = randint(-bound, bound, {30, 9});
    const Tensor expected = sum(unsqueeze(a, -1) * b, -2);
    CHECK(identical(matmul(a, b), expected));
    CHECK(identical(matmul(cast(a, DType::Int32), cast(b, DType::Int32)),
                    cast(expected, DType::Int32)));
  }
}

TEST_CASE("signals transform alike side by side and alone, along any axis") {
  const Tensor z = complex(noise({3, 7, 37}), noise({3, 7, 37}));
  for_each_simd_target([&] {
    for (const int64_t n : {24, 37, 80}) {
      const Tensor together = ifft(z, n);
      CHECK(identical(together[2, 5], ifft(z[2, 5], n)));
      CHECK(identical(transpose(ifft(transpose(z, 1, 2), n, 1), 1, 2), together));
    }
  });
}

TEST_CASE("a large prime length transforms a tone into one peak, and back") {
  constexpr int64_t kPrime = 100003;
  const Tensor tone = cos(arange(kPrime, kDouble) * (2 * std::numbers::pi * 321 / kPrime));
  const Tensor spectrum = rfft(tone, {}, -1, FftNorm::Forward);
  check_close(real(spectrum), where(arange(kPrime / 2 + 1) == 321, 0.5, 0));
  check_close(imag(spectrum), zeros({kPrime / 2 + 1}));
  check_close(irfft(spectrum, kPrime, -1, FftNorm::Forward), tone);
}

TEST_CASE("transforms of every kind of length are the defining sum, and keep energy") {
  for (const int64_t n : {1, 2, 7, 12, 30, 37, 62, 64, 74, 135}) {
    INFO(n);
    const Tensor x = noise({n % 2 == 0 ? 2 : 19, n});
    const Tensor steps = arange(n, kDouble);
    const Tensor angles = outer(steps, steps) * (-2 * std::numbers::pi / static_cast<double>(n));
    check_close(real(fft(x)), matmul(x, cos(angles)));
    check_close(imag(fft(x)), matmul(x, sin(angles)));
    check_close(real(ifft(fft(x))), x);

    // The energy is the sum of x^2, so both its derivatives are known.
    const Tensor variable = clone(x).set_requires_grad();
    const Tensor spectrum = fft(irfft(rfft(variable), n), {}, -1, FftNorm::Ortho);
    const Tensor energy = sum(real(spectrum * conj(spectrum)));
    const Tensor slope = grad({energy}, {variable}, {.create_graph = true})[0];
    check_close(slope, 2 * x);
    check_close(grad({sum(slope * steps)}, {variable})[0], 2 * steps * ones_like(x));
  }
}
