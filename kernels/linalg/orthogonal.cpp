// QR, eigh and SVD. They share Eigen's reflections and rotations, so they compile together.

#include <Eigen/Eigenvalues>
#include <Eigen/Householder>
#include <Eigen/SVD>
#include <limits>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/linalg/matrices.hpp>
#include <spool/kernels/product/contract.hpp>

namespace spool::kernels {
namespace {

using Eigen::MatrixXd;

bool set_to_nan(std::initializer_list<Matrices::Matrix> results) {
  for (Matrices::Matrix result : results) result.fill(std::numeric_limits<double>::quiet_NaN());
  return false;
}

Array transposed(const Array& a) { return a.transposed(a.dim() - 2, a.dim() - 1); }

Array batched_product(const Array& a, const Array& b) {
  Array c = Array::empty(a.shape().replaced(a.dim() - 1, b.shape().back()), DType::Float64);
  matmul(c, a, b);
  return c;
}

// Jacobi's method is the most dependable, but slow unless its input is nearly diagonal. The
// eigenvectors of a^T a and a QR make it so. They need not be accurate, only orthogonal.
SvdFactors tall_svd(const Array& a, bool full) {
  const Matrices scaled = Matrices::copy_of(a);
  const Shape batch = scaled.batch();
  const int64_t n = scaled.cols();
  const int64_t last = a.dim() - 1;
  std::vector<double> scales(scaled.count());
  scaled.for_each([&](int64_t i) {
    scales[i] = normalise(scaled[i]);
    return true;
  });
  const Array ascending = eigh(batched_product(transposed(scaled.array()), scaled.array())).vectors;
  const Array guess = ascending.sliced(last, n - 1, n, -1);
  const auto [q, r] = qr(batched_product(scaled.array(), guess), full);

  const Matrices core = Matrices::view_of(r.sliced(last - 1, 0, n), batch);
  const Matrices u(batch, n, n);
  const Matrices s(batch, n, 1);
  const Matrices v(batch, n, n);
  const Failure failure = core.for_each([&](int64_t i) {
    if (n == 0) return true;
    if (!core[i].allFinite()) return set_to_nan({u[i], s[i], v[i]});
    const Eigen::JacobiSVD<MatrixXd, Eigen::NoQRPreconditioner> jacobi(
        core[i], Eigen::ComputeFullU | Eigen::ComputeFullV);
    u[i] = jacobi.matrixU();
    s[i] = jacobi.singularValues() * scales[i];
    v[i] = jacobi.matrixV();
    return true;
  });
  const Array leading = q.sliced(last, 0, n);
  copy(leading, batched_product(leading, u.array()));
  return {q, s.vectors(), transposed(batched_product(guess, v.array())), failure};
}

// The Householder reflections that make some columns upper triangular, as 1 - v t v^T.
struct Reflections {
  // Leaves the triangle in `panel`.
  explicit Reflections(Submatrix panel) : t(MatrixXd::Zero(panel.cols(), panel.cols())) {
    Eigen::VectorXd spare(panel.cols());
    for (int64_t j = 0; j < panel.cols(); ++j) {
      const int64_t height = panel.rows() - j;
      double diagonal = 0;
      panel.col(j).tail(height).makeHouseholderInPlace(t(j, j), diagonal);
      panel(j, j) = diagonal;
      panel.bottomRightCorner(height, panel.cols() - j - 1)
          .applyHouseholderOnTheLeft(panel.col(j).tail(height - 1), t(j, j), spare.data());
    }
    v = panel.triangularView<Eigen::UnitLower>();
    const MatrixXd overlaps = product(transposed(array_of(v)), array_of(v));
    for (int64_t j = 0; j < t.cols(); ++j) {
      for (int64_t k = 0; k < j; ++k)
        t.col(j).head(j) -= t(j, j) * overlaps(k, j) * t.col(k).head(j);
    }
  }

  // Multiplies `x` from the left by them, or by their transpose.
  void apply(const Submatrix& x, bool transpose) {
    if (x.cols() == 0) return;
    MatrixXd along = product(transposed(array_of(v)), array_of(x));
    along = product(transpose ? transposed(array_of(t)) : array_of(t), array_of(along));
    subtract_product(x, v, along);
  }

  MatrixXd v, t;
};

// Factors `a`, and leaves r in its upper triangle.
void householder_qr(Matrices::Matrix a, Matrices::Matrix q) {
  constexpr int64_t kPanel = 16;
  const int64_t count = std::min(a.rows(), a.cols());
  std::vector<Reflections> panels;
  for (int64_t first = 0; first < count; first += kPanel) {
    const int64_t width = std::min(kPanel, count - first);
    panels.emplace_back(a.block(first, first, a.rows() - first, width));
    panels.back().apply(a.bottomRightCorner(a.rows() - first, a.cols() - first - width), true);
  }
  q.setIdentity();
  for (; !panels.empty(); panels.pop_back()) {
    const int64_t first = (std::ssize(panels) - 1) * kPanel;
    panels.back().apply(q.bottomRightCorner(q.rows() - first, q.cols() - first), false);
  }
}

}  // namespace

QrFactors qr(const Array& a, bool complete) {
  const Matrices work = Matrices::copy_of(a);
  const int64_t inner = complete ? work.rows() : std::min(work.rows(), work.cols());
  const Matrices q(work.batch(), work.rows(), inner);
  const Matrices r(work.batch(), inner, work.cols());
  work.for_each([&](int64_t i) {
    const double scale = normalise(work[i]);
    householder_qr(work[i], q[i]);
    r[i] = work[i].topRows(inner) * scale;
    r[i].triangularView<Eigen::StrictlyLower>().setZero();
    return true;
  });
  return {q.array(), r.array()};
}

EighFactors eigh(const Array& a) {
  const Matrices vectors = Matrices::copy_of(a);
  const Matrices values(vectors.batch(), vectors.rows(), 1);
  const Failure failure = vectors.for_each([&](int64_t i) {
    if (vectors.rows() == 0) return true;
    const MatrixXd lower = vectors[i].triangularView<Eigen::Lower>();
    if (!lower.allFinite()) return set_to_nan({values[i], vectors[i]});
    const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(lower);
    if (solver.info() != Eigen::Success) return set_to_nan({values[i], vectors[i]});
    values[i] = solver.eigenvalues();
    vectors[i] = solver.eigenvectors();
    return true;
  });
  return {values.vectors(), vectors.array(), failure};
}

SvdFactors svd(const Array& a, bool full) {
  if (a.size(a.dim() - 2) >= a.shape().back()) return tall_svd(a, full);
  const SvdFactors tall = tall_svd(transposed(a), full);
  return {transposed(tall.vh), tall.s, transposed(tall.u), tall.not_finite};
}

}  // namespace spool::kernels
