#pragma once

// Linear algebra on batches of matrices [..., m, n], on Eigen. Inputs have any strides and any real
// dtype. The work is done in float64, which is also the dtype of the results.

#include <spool/core/array.hpp>

namespace spool::kernels {

/// The position in a batch of the first matrix that could not be handled, if any.
using Failure = std::optional<int64_t>;

struct LuFactors {
  Array factors;                     ///< L below the diagonal, and U.
  Array pivots;                      ///< [..., n, 1]: the row that each in turn trades places with.
  Array determinant, sign, log_abs;  ///< Each [...].
  Failure singular;
};
LuFactors lu_factor(const Array& a);

/// The x with a x = b. The batch of `a` must broadcast to that of `b`, here and below.
Array lu_solve(const LuFactors& a, const Array& b);

/// The same for one triangle of `a`, with ones for its diagonal if `unit`.
Array triangular_solve(const Array& a, const Array& b, bool upper, bool unit);

struct CholeskyFactor {
  Array lower;
  Failure indefinite;
};
/// Reads the lower triangle.
CholeskyFactor cholesky(const Array& a);

struct QrFactors {
  Array q, r;
};
/// q has min(m, n) columns, or m if `complete`.
QrFactors qr(const Array& a, bool complete);

struct EighFactors {
  Array values, vectors;  ///< Ascending, and by columns. NaN on failure.
  Failure not_finite;
};
/// Reads the lower triangle.
EighFactors eigh(const Array& a);

struct SvdFactors {
  Array u, s, vh;  ///< Descending. NaN on failure.
  Failure not_finite;
};
/// u and vh are square if `full`.
SvdFactors svd(const Array& a, bool full);

}  // namespace spool::kernels
