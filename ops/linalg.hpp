#pragma once

// Linear algebra on real matrices [..., m, n], with leading axes as a batch. The arithmetic is done
// in float64 whatever the dtype.

#include <spool/autograd/tensor.hpp>

namespace spool {

/// The x with a x = b; batches broadcast. `b` holds vectors if it has one axis or the shape of `a`
/// without its last, and matrices otherwise. Throws if `a` is singular.
Tensor solve(const Tensor& a, const Tensor& b);

/// Options of solve_triangular().
struct TriangularOptions {
  bool left = true;            ///< If not, solve x a = b.
  bool unitriangular = false;  ///< Take the diagonal of `a` to be ones.
};

/// The x with a x = b, for matrices `b` and the upper or lower triangle of `a`. A zero on the
/// diagonal gives infinities or NaN.
Tensor solve_triangular(const Tensor& a, const Tensor& b, bool upper,
                        const TriangularOptions& options = {});

/// The inverse. Throws if `a` is singular.
Tensor inverse(const Tensor& a);

/// The determinant.
Tensor det(const Tensor& a);

/// A determinant as sign * exp(logabsdet). Zero is (0, -infinity).
struct SignedLog {
  Tensor sign, logabsdet;  ///< Each has the shape of the batch.
};
/// The determinant, safe from overflow.
SignedLog slogdet(const Tensor& a);

/// The lower triangular l with l l^T = a, or if `upper` its transpose. Only that triangle of `a`
/// is read. Throws unless `a` is positive definite.
Tensor cholesky(const Tensor& a, bool upper = false);

/// Whether the q of qr() is [m, min(m, n)] or [m, m].
enum class QrMode : std::uint8_t { Reduced, Complete };
/// a = q r, with orthonormal columns in q and an upper triangular r.
struct Qr {
  Tensor q, r;  ///< [..., m, k] and [..., k, n], with k as QrMode says.
};
/// The QR decomposition.
Qr qr(const Tensor& a, QrMode mode = QrMode::Reduced);

/// a = u diag(s) vh, with s descending.
struct Svd {
  Tensor u, s, vh;  ///< The singular vectors are the columns of u and the rows of vh.
};
/// The singular value decomposition. u and vh are square, or without `full_matrices` are cut to
/// the length of s. Throws if `a` is not finite.
Svd svd(const Tensor& a, bool full_matrices = true);

/// Ascending eigenvalues, and orthonormal eigenvectors as columns.
struct Eigh {
  Tensor eigenvalues, eigenvectors;  ///< [..., n] and [..., n, n].
};
/// The eigendecomposition of a symmetric matrix, of which the lower or else the `upper` triangle
/// is read. Throws if that is not finite.
Eigh eigh(const Tensor& a, bool upper = false);

}  // namespace spool
