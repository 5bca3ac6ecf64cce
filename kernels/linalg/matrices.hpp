#pragma once

#include <Eigen/Core>
#include <spool/core/internal/function_ref.hpp>
#include <spool/kernels/linalg/linalg.hpp>
#include <spool/kernels/product/index_space.hpp>

namespace spool::kernels {

/// A batch of column-major float64 matrices. Every decomposition sees this one Eigen type, which
/// keeps the number of template instances, and so the build, small.
class Matrices {
 public:
  using Matrix = Eigen::Map<Eigen::MatrixXd>;

  /// Uninitialised.
  Matrices(const Shape& batch, int64_t rows, int64_t cols);
  /// A copy of `a`, to work on in place.
  static Matrices copy_of(const Array& a);
  /// `a`, to be read only, with its batch broadcast to `batch`.
  static Matrices view_of(const Array& a, const Shape& batch);

  const Array& array() const { return array_; }
  Shape batch() const { return array_.shape().slice(0, array_.dim() - 2); }
  int64_t count() const { return offsets_.size(); }
  int64_t rows() const { return array_.size(array_.dim() - 2); }
  int64_t cols() const { return array_.shape().back(); }
  /// The array of matrices that have one column, as vectors.
  Array vectors() const { return array_.selected(array_.dim() - 1, 0); }
  Matrix operator[](int64_t i) const;

  /// Calls `body` with each position in the batch, in parallel. It returns whether it succeeded.
  Failure for_each(FunctionRef<bool(int64_t)> body) const;

 private:
  explicit Matrices(Array array);

  Array array_;
  IndexSpace offsets_;
};

/// Some rows and columns of a matrix.
using Submatrix = Eigen::Ref<Eigen::MatrixXd>;

/// `matrix` as an array that does not own its elements.
Array array_of(const Submatrix& matrix);

/// a b by Spool's own kernel. Eigen's is several times slower, as it is compiled for any CPU.
Eigen::MatrixXd product(const Array& a, const Array& b);

/// c -= a b, likewise.
void subtract_product(const Submatrix& c, const Submatrix& a, const Submatrix& b);

/// Divides `matrix` by a power of two near its largest element, so that sums of squares neither
/// overflow nor vanish, and returns that divisor.
double normalise(Matrices::Matrix matrix);

}  // namespace spool::kernels
