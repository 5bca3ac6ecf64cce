// LU, Cholesky and the solvers. They share Eigen's triangular kernels, so they compile together.

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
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

}  // namespace

LuFactors lu_factor(const Array& a) {
  const Matrices factors = Matrices::copy_of(a);
  const Matrices rows(factors.batch(), factors.rows(), 1);
  const auto one_each = [&] { return Array::empty(factors.batch(), DType::Float64); };
  LuFactors result{factors.array(), rows.array(), one_each(), one_each(), one_each(), {}};
  result.singular = factors.for_each([&](int64_t i) {
    Matrix matrix = factors[i];
    double sign = 1;
    if (matrix.size() > 0) {
      const Eigen::PartialPivLU<Eigen::Ref<Eigen::MatrixXd>> lu(matrix);
      rows[i] = lu.permutationP().indices().cast<double>();
      sign = static_cast<double>(lu.permutationP().determinant());
    }
    double determinant = sign;
    double log_abs = 0;
    bool is_regular = true;
    for (int64_t j = 0; j < matrix.rows(); ++j) {
      const double pivot = matrix(j, j);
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
  const Matrices rows = Matrices::view_of(a.rows, x.batch());
  for_each_panel(x, [&](int64_t i, Matrix& panel) {
    const Eigen::MatrixXd given = panel;
    const Matrix targets = rows[i];
    for (int64_t col = 0; col < panel.cols(); ++col) {
      for (int64_t row = 0; row < panel.rows(); ++row) {
        panel(static_cast<int64_t>(targets(row)), col) = given(row, col);
      }
    }
    factors[i].triangularView<Eigen::UnitLower>().solveInPlace(panel);
    factors[i].triangularView<Eigen::Upper>().solveInPlace(panel);
  });
  return x.array();
}

Array triangular_solve(const Array& a, const Array& b, bool upper, bool unit) {
  const Matrices x = Matrices::copy_of(b);
  const Matrices triangles = Matrices::view_of(a, x.batch());
  for_each_panel(x, [&](int64_t i, Matrix& panel) {
    Matrix triangle = triangles[i];
    if (upper && unit) return triangle.triangularView<Eigen::UnitUpper>().solveInPlace(panel);
    if (upper) return triangle.triangularView<Eigen::Upper>().solveInPlace(panel);
    if (unit) return triangle.triangularView<Eigen::UnitLower>().solveInPlace(panel);
    triangle.triangularView<Eigen::Lower>().solveInPlace(panel);
  });
  return x.array();
}

CholeskyFactor cholesky(const Array& a) {
  const Matrices lower = Matrices::copy_of(a);
  return {lower.array(), lower.for_each([&](int64_t i) {
            Matrix matrix = lower[i];
            const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> llt(matrix);
            matrix.triangularView<Eigen::StrictlyUpper>().setZero();
            return llt.info() == Eigen::Success && !matrix.diagonal().hasNaN();
          })};
}

}  // namespace spool::kernels
