#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/binary.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/linalg/matrices.hpp>
#include <spool/kernels/product/contract.hpp>
#include <vector>

namespace spool::kernels {
namespace {

Strides column_major_strides(const Shape& shape) {
  check_shape(shape);
  Dims order = Dims::iota(shape.size());
  std::swap(order[shape.size() - 2], order.back());
  return dense_strides(shape, order);
}

Array empty_matrices(const Shape& shape) {
  return Array::empty(shape, column_major_strides(shape), DType::Float64);
}

}  // namespace

Matrices::Matrices(Array array) : array_(std::move(array)), offsets_(batch(), array_.strides()) {}

Matrices::Matrices(const Shape& batch, int64_t rows, int64_t cols)
    : Matrices(empty_matrices(batch.joined({rows, cols}))) {}

Matrices Matrices::copy_of(const Array& a) {
  Matrices matrices(empty_matrices(a.shape()));
  copy(matrices.array_, a);
  return matrices;
}

Matrices Matrices::view_of(const Array& a, const Shape& batch) {
  return Matrices(with_layout(a, column_major_strides(a.shape()), DType::Float64)
                      .broadcast_to(batch.joined(a.shape().slice(a.dim() - 2, a.dim()))));
}

Matrices::Matrix Matrices::operator[](int64_t i) const {
  return {array_.data<double>() + (rows() * cols() > 0 ? offsets_.offset(i) : 0), rows(), cols()};
}

Failure Matrices::for_each(FunctionRef<bool(int64_t)> body) const {
  constexpr int64_t kOverhead = 512;
  std::vector<uint8_t> succeeded(count());
  parallel_for(count(), grain_for(kOverhead + 4 * rows() * cols() * std::min(rows(), cols())),
               [&](int64_t begin, int64_t end) {
                 for (int64_t i = begin; i < end; ++i) succeeded[i] = static_cast<uint8_t>(body(i));
               });
  const auto failed = std::ranges::find(succeeded, 0);
  return failed == succeeded.end() ? Failure() : failed - succeeded.begin();
}

Array array_of(const Submatrix& matrix) {
  return Array::borrow(const_cast<double*>(matrix.data()), {matrix.rows(), matrix.cols()},
                       {1, matrix.outerStride()}, DType::Float64);
}

Eigen::MatrixXd product(const Array& a, const Array& b) {
  Eigen::MatrixXd c(a.size(0), b.size(1));
  matmul(array_of(c).transposed(0, 1), b.transposed(0, 1), a.transposed(0, 1));
  return c;
}

void subtract_product(const Submatrix& c, const Submatrix& a, const Submatrix& b) {
  Eigen::MatrixXd term = product(array_of(a), array_of(b));
  const Array target = array_of(c);
  map(sub, target, {target, array_of(term)});
}

double normalise(Matrices::Matrix matrix) {
  const double largest = matrix.size() > 0 ? matrix.cwiseAbs().maxCoeff() : 0;
  if (largest == 0 || !std::isfinite(largest)) return 1;
  const double scale = std::ldexp(1.0, std::ilogb(largest));
  matrix /= scale;
  return scale;
}

}  // namespace spool::kernels
