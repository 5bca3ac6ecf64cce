#include <cmath>

#include "support/op_table.hpp"

namespace spool::test {
namespace {

// The references take one matrix each. They follow the textbook definitions.

Ref times(const Ref& a, const Ref& b) {
  return generate({a.shape[0], b.shape[1]}, [&](const Index& i) {
    double sum = 0;
    for (int64_t k = 0; k < a.shape[1]; ++k) sum += a[{i[0], k}] * b[{k, i[1]}];
    return sum;
  });
}

Ref flipped(const Ref& a) {
  return generate({a.shape[1], a.shape[0]}, [&](const Index& i) { return a[{i[1], i[0]}]; });
}

double determinant(const Ref& a);

double cofactor(const Ref& a, int64_t row, int64_t col) {
  const Ref minor = generate({a.shape[0] - 1, a.shape[0] - 1}, [&](const Index& i) {
    return a[{i[0] < row ? i[0] : i[0] + 1, i[1] < col ? i[1] : i[1] + 1}];
  });
  return ((row + col) % 2 == 0 ? 1 : -1) * determinant(minor);
}

double determinant(const Ref& a) {
  double sum = a.shape[0] == 0 ? 1 : 0;
  for (int64_t col = 0; col < a.shape[0]; ++col) sum += a[{0, col}] * cofactor(a, 0, col);
  return sum;
}

Ref inverted(const Ref& a) {
  return generate(a.shape,
                  [&](const Index& i) { return cofactor(a, i[1], i[0]) / determinant(a); });
}

Ref cholesky_factor(const Ref& a) {
  Ref l(a.shape);
  for_each_index(a.shape, [&](const Index& i) {
    if (i[1] > i[0]) return;
    double rest = a[i];
    for (int64_t k = 0; k < i[1]; ++k) rest -= l[{i[0], k}] * l[{i[1], k}];
    l[i] = i[0] == i[1] ? std::sqrt(rest) : rest / l[{i[1], i[1]}];
  });
  return l;
}

// The q of the QR whose r has a positive diagonal. That r is the Cholesky factor of a^T a.
Ref orthonormalised(const Ref& a) {
  const Ref tall =
      generate({a.shape[0], std::ranges::min(a.shape)}, [&](const Index& i) { return a[i]; });
  return times(tall, inverted(flipped(cholesky_factor(times(flipped(tall), tall)))));
}

// Applies `f` to matching matrices of inputs with one batch axis, which broadcasts.
auto batched(const Shape& result, const std::function<Ref(const Refs&)>& f) {
  return [=](const Refs& in) {
    return generate(result, [&](const Index& at) {
      Refs matrices;
      for (const Ref& x : in) {
        matrices.push_back(
            generate(x.shape.erased(0), [&](const Index& i) { return x[i.inserted(0, at[0])]; }));
      }
      return f(matrices)[at.erased(0)];
    });
  };
}

// A large diagonal keeps a random matrix far from singular.
constexpr double kShift = 6;
Tensor shifted(const Tensor& a) { return a + kShift * eye(a.size(-2), a.size(-1), a.dtype()); }
Ref shifted(const Ref& a) {
  return generate(a.shape, [&](const Index& i) { return a[i] + (i[0] == i[1] ? kShift : 0); });
}
Tensor gram(const Tensor& a) { return matmul(a, transpose(a, -1, -2)); }
Ref gram(const Ref& a) { return times(a, flipped(a)); }

void add_square(OpTable& table, const Shape& a) {
  const auto add = [&](const char* op, const Shape& result, Tensor (*run)(const Tensor&),
                       Ref (*expected)(const Ref&)) {
    table.add({op,
               to_string(a),
               {a},
               [=](const Inputs& in) { return run(in[0]); },
               batched(result, [=](const Refs& in) { return expected(in[0]); })});
  };
  add(
      "inverse", a, [](const Tensor& x) { return inverse(shifted(x)); },
      [](const Ref& x) { return inverted(shifted(x)); });
  add("det", {a[0]}, det, [](const Ref& x) { return Ref({}, determinant(x)); });
  add(
      "slogdet", {a[0]},
      [](const Tensor& x) {
        const auto [sign, logabsdet] = slogdet(-shifted(x));
        return sign * logabsdet;
      },
      [](const Ref& x) {
        return Ref({}, std::pow(-1, x.shape[0]) * std::log(determinant(shifted(x))));
      });
  add(
      "cholesky", a, [](const Tensor& x) { return cholesky(shifted(gram(x))); },
      [](const Ref& x) { return cholesky_factor(shifted(gram(x))); });
  add(
      "cholesky", a, [](const Tensor& x) { return cholesky(shifted(gram(x)), true); },
      [](const Ref& x) { return flipped(cholesky_factor(shifted(gram(x)))); });
  // Squaring the eigenvalues squares the matrix only if the eigenvectors are right.
  add(
      "eigh", a,
      [](const Tensor& x) {
        const auto [values, vectors] = eigh(gram(x));
        return gram(vectors * unsqueeze(values, -2));
      },
      [](const Ref& x) { return gram(gram(x)); });
}

void add_rectangular(OpTable& table, const Shape& a) {
  const int64_t k = std::min(a[1], a[2]);
  const auto positive_qr = [](const Tensor& x) {
    const auto [q, r] = qr(shifted(x));
    const Tensor signs = cast(where(diagonal(r, 0, 1, 2) > 0, 1, -1), x.dtype());
    return Qr{q * unsqueeze(signs, 1), r * unsqueeze(signs, 2)};
  };
  table.add(
      {"qr",
       "q of " + to_string(a),
       {a},
       [=](const Inputs& in) { return positive_qr(in[0]).q; },
       batched(a.replaced(2, k), [](const Refs& in) { return orthonormalised(shifted(in[0])); })});
  table.add({"qr",
             "r of " + to_string(a),
             {a},
             [=](const Inputs& in) { return positive_qr(in[0]).r; },
             batched(a.replaced(1, k), [](const Refs& in) {
               return times(flipped(orthonormalised(shifted(in[0]))), shifted(in[0]));
             })});
  for (const bool full : {false, true}) {
    table.add({"svd",
               "cubed values of " + to_string(a),
               {a},
               [=](const Inputs& in) {
                 const auto [u, s, vh] = svd(in[0], full);
                 return matmul(slice(u, 2, 0, k) * unsqueeze(s * s * s, 1), slice(vh, 1, 0, k));
               },
               batched(a, [](const Refs& in) { return times(gram(in[0]), in[0]); })});
  }
}

void add_triangular(OpTable& table, bool upper, const TriangularOptions& options) {
  const Shape b = options.left ? Shape{2, 3, 4} : Shape{2, 4, 3};
  table.add(
      {"solve_triangular",
       upper ? "upper" : "lower",
       {{1, 3, 3}, b},
       [=](const Inputs& in) { return solve_triangular(shifted(in[0]), in[1], upper, options); },
       batched(b, [=](const Refs& in) {
         const Ref inverse = inverted(generate({3, 3}, [&](const Index& i) {
           if (i[0] == i[1]) return options.unitriangular ? 1 : in[0][i] + kShift;
           return (i[0] < i[1]) == upper ? in[0][i] : 0;
         }));
         return options.left ? times(inverse, in[1]) : times(in[1], inverse);
       })});
}

void add_solve(OpTable& table, const Shape& a, const Shape& b, const Shape& x) {
  table.add({"solve",
             to_string(b),
             {a, b},
             [](const Inputs& in) { return solve(shifted(in[0]), in[1]); },
             batched(x, [](Refs in) {
               const bool is_vector = in[1].shape.size() == 1;
               if (is_vector) in[1].shape.push_back(1);
               Ref solution = times(inverted(shifted(in[0])), in[1]);
               if (is_vector) solution.shape = solution.shape.erased(1);
               return solution;
             })});
}

void add_rows(OpTable& table) {
  for (const Shape& a : {Shape{3, 4, 4}, {2, 3, 3}, {2, 1, 1}, {0, 2, 2}, {2, 0, 0}})
    add_square(table, a);
  for (const Shape& a : {Shape{2, 3, 3}, {2, 5, 3}, {2, 2, 4}, {0, 3, 2}, {1, 3, 0}})
    add_rectangular(table, a);
  for (const bool upper : {false, true}) {
    add_triangular(table, upper, {});
    add_triangular(table, upper, {.unitriangular = true});
    add_triangular(table, upper, {.left = false});
  }
  add_solve(table, {2, 3, 3}, {1, 3, 2}, {2, 3, 2});
  add_solve(table, {1, 2, 2}, {2, 2, 70}, {2, 2, 70});
  add_solve(table, {2, 4, 4}, {2, 4}, {2, 4});
  add_solve(table, {1, 2, 2}, {1, 2, 0}, {1, 2, 0});

  const Tensor flat = ones({2, 2});
  const Tensor not_finite = full({3, 3}, NAN);
  table.add_error("solve", [=] { solve(flat, ones({2})); }, {"singular"});
  table.add_error("solve", [=] { solve(flat, ones({3, 2})); }, {"[2, 2]", "[3, 2]"});
  table.add_error("solve_triangular", [=] { solve_triangular(flat, ones({2}), true); }, {"[2]"});
  table.add_error("inverse", [=] { inverse(stack({eye(2), flat})); }, {"matrix 1 of", "singular"});
  table.add_error("det", [] { det(ones({2, 3})); }, {"square", "[2, 3]"});
  table.add_error("slogdet", [] { slogdet(ones({2, 2}, DType::Int64)); }, {"int64"});
  table.add_error("cholesky", [=] { cholesky(flat); }, {"not positive definite"});
  table.add_error("cholesky", [=] { cholesky(not_finite); }, {"not positive definite"});
  table.add_error("qr", [] { qr(ones({3})); }, {"[3]"});
  table.add_error("qr",
                  [] { sum(qr(eye(3, 2).set_requires_grad(), QrMode::Complete).q).backward(); },
                  {"no gradient"});
  table.add_error("svd", [=] { svd(not_finite); }, {"not finite"});
  table.add_error("eigh", [] { eigh(full({3, 3}, INFINITY)); }, {"not finite"});
}

const OpFamily family("linalg", add_rows);

}  // namespace
}  // namespace spool::test
