// LU, Cholesky and the solvers. Each halves its matrix until that is small, which leaves nearly all
// of the arithmetic to matrix products.

#include <Eigen/Core>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/linalg/matrices.hpp>

namespace spool::kernels {
namespace {

using Matrix = Matrices::Matrix;

// Columns are solved for independently, so even one system is work for several threads.
void for_each_panel(const Matrices& x, FunctionRef<void(int64_t, Matrix&)> solve) {
  constexpr int64_t kWidth = 64;
  if (x.array().numel() == 0) return;
  const int64_t panels = ceil_div(x.cols(), kWidth);
  const int64_t cost = 256 + 2 * x.rows() * x.rows() * std::min(x.cols(), kWidth);
  parallel_for(x.count() * panels, grain_for(cost), [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t first = task % panels * kWidth;
      Matrix panel(x[task / panels].col(first).data(), x.rows(),
                   std::min(kWidth, x.cols() - first));
      solve(task / panels, panel);
    }
  });
}

constexpr int64_t kSmall = 16;

int64_t half_of(int64_t size) { return round_up(size / 2, kSmall / 2); }

// By substitution.
void solve_small(const Submatrix& a, Submatrix x, bool upper, bool unit) {
  const int64_t n = a.rows();
  for (int64_t step = 0; step < n; ++step) {
    const int64_t j = upper ? n - 1 - step : step;
    const double* column = a.col(j).data();
    for (int64_t col = 0; col < x.cols(); ++col) {
      double* values = x.col(col).data();
      if (!unit) values[j] /= column[j];
      const double known = values[j];
      for (int64_t i = upper ? 0 : j + 1; i < (upper ? j : n); ++i) values[i] -= known * column[i];
    }
  }
}

// Replaces `x` by the solution for one triangle of `a`.
void solve_in_place(Submatrix a, Submatrix x, bool upper, bool unit) {
  const int64_t n = a.rows();
  if (n <= kSmall || x.cols() < 4) return solve_small(a, x, upper, unit);
  const int64_t half = half_of(n);
  const auto [first, first_size] = upper ? std::pair(half, n - half) : std::pair(int64_t{0}, half);
  const auto [rest, rest_size] = std::pair(half - first, n - first_size);
  solve_in_place(a.block(first, first, first_size, first_size), x.middleRows(first, first_size),
                 upper, unit);
  subtract_product(x.middleRows(rest, rest_size), a.block(rest, first, rest_size, first_size),
                   x.middleRows(first, first_size));
  solve_in_place(a.block(rest, rest, rest_size, rest_size), x.middleRows(rest, rest_size), upper,
                 unit);
}

// Trades each of rows [first, last) with its pivot's, in order.
void swap_rows(Submatrix x, const double* pivots, int64_t first, int64_t last) {
  for (int64_t col = 0; col < x.cols(); ++col) {
    double* values = x.col(col).data();
    for (int64_t row = first; row < last; ++row)
      std::swap(values[row], values[static_cast<int64_t>(pivots[row])]);
  }
}

// Gaussian elimination with partial pivoting, within columns [first, last).
void eliminate(Matrix& a, double* pivots, int64_t first, int64_t last) {
  const int64_t n = a.rows();
  if (last - first > kSmall / 2) {
    const int64_t middle = first + half_of(last - first);
    const int64_t left = middle - first;
    const int64_t right = last - middle;
    eliminate(a, pivots, first, middle);
    swap_rows(a.middleCols(middle, right), pivots, first, middle);
    solve_in_place(a.block(first, first, left, left), a.block(first, middle, left, right), false,
                   true);
    subtract_product(a.block(middle, middle, n - middle, right),
                     a.block(middle, first, n - middle, left), a.block(first, middle, left, right));
    eliminate(a, pivots, middle, last);
    return swap_rows(a.middleCols(first, left), pivots, middle, last);
  }
  for (int64_t j = first; j < last; ++j) {
    int64_t largest = 0;
    const double size = a.col(j).tail(n - j).cwiseAbs().maxCoeff(&largest);
    pivots[j] = static_cast<double>(j + largest);
    swap_rows(a.middleCols(first, last - first), pivots, j, j + 1);
    auto below = a.col(j).tail(n - j - 1);
    if (size != 0) below /= a(j, j);
    for (int64_t col = j + 1; col < last; ++col) a.col(col).tail(n - j - 1) -= a(j, col) * below;
  }
}

// Reads and writes the lower triangle, and spoils the upper. Says whether `a` is positive definite.
bool cholesky_in_place(Submatrix a) {
  const int64_t n = a.rows();
  if (n > kSmall) {
    const int64_t half = half_of(n);
    const int64_t rest = n - half;
    if (!cholesky_in_place(a.topLeftCorner(half, half))) return false;
    Submatrix below = a.bottomLeftCorner(rest, half);
    Submatrix beside = a.topRightCorner(half, rest);
    copy(array_of(beside), array_of(below).transposed(0, 1));
    solve_in_place(a.topLeftCorner(half, half), beside, false, false);
    copy(array_of(below), array_of(beside).transposed(0, 1));
    subtract_product(a.bottomRightCorner(rest, rest), below, beside);
    return cholesky_in_place(a.bottomRightCorner(rest, rest));
  }
  for (int64_t j = 0; j < n; ++j) {
    auto column = a.col(j).tail(n - j);
    for (int64_t col = 0; col < j; ++col) column -= a(j, col) * a.col(col).tail(n - j);
    if (!(a(j, j) > 0)) return false;
    a(j, j) = std::sqrt(a(j, j));
    column.tail(n - j - 1) /= a(j, j);
  }
  return true;
}

}  // namespace

LuFactors lu_factor(const Array& a) {
  const Matrices factors = Matrices::copy_of(a);
  const Matrices pivots(factors.batch(), factors.rows(), 1);
  const auto one_each = [&] { return Array::empty(factors.batch(), DType::Float64); };
  LuFactors result{factors.array(), pivots.array(), one_each(), one_each(), one_each(), {}};
  result.singular = factors.for_each([&](int64_t i) {
    Matrix matrix = factors[i];
    double* swaps = pivots[i].data();
    eliminate(matrix, swaps, 0, matrix.rows());
    double sign = 1;
    double determinant = 1;
    double log_abs = 0;
    bool is_regular = true;
    for (int64_t j = 0; j < matrix.rows(); ++j) {
      const double pivot = swaps[j] == static_cast<double>(j) ? matrix(j, j) : -matrix(j, j);
      determinant *= pivot;
      sign *= static_cast<int>(pivot > 0) - static_cast<int>(pivot < 0);
      log_abs += std::log(std::abs(pivot));
      is_regular = is_regular && pivot != 0;
    }
    result.determinant.data<double>()[i] = determinant;
    result.sign.data<double>()[i] = sign;
    result.log_abs.data<double>()[i] = log_abs;
    return is_regular;
  });
  return result;
}

Array lu_solve(const LuFactors& a, const Array& b) {
  const Matrices x = Matrices::copy_of(b);
  const Matrices factors = Matrices::view_of(a.factors, x.batch());
  const Matrices pivots = Matrices::view_of(a.pivots, x.batch());
  for_each_panel(x, [&](int64_t i, Matrix& panel) {
    swap_rows(panel, pivots[i].data(), 0, panel.rows());
    solve_in_place(factors[i], panel, false, true);
    solve_in_place(factors[i], panel, true, false);
  });
  return x.array();
}

Array triangular_solve(const Array& a, const Array& b, bool upper, bool unit) {
  const Matrices x = Matrices::copy_of(b);
  const Matrices triangles = Matrices::view_of(a, x.batch());
  for_each_panel(
      x, [&](int64_t i, Matrix& panel) { solve_in_place(triangles[i], panel, upper, unit); });
  return x.array();
}

CholeskyFactor cholesky(const Array& a) {
  const Matrices lower = Matrices::copy_of(a);
  return {lower.array(), lower.for_each([&](int64_t i) {
            Matrix matrix = lower[i];
            const bool is_definite = cholesky_in_place(matrix);
            matrix.triangularView<Eigen::StrictlyUpper>().setZero();
            return is_definite;
          })};
}

}  // namespace spool::kernels
