#include <Eigen/Core>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/generic_matmul.hpp>
#include <spool/kernels/map.hpp>
#include <spool/kernels/product/index_space.hpp>

namespace spool::kernels {
namespace {

// Where each matrix of `x` starts, once its batch is broadcast to that of `c`.
IndexSpace starts(const Array& x, const Array& c) {
  const Shape batch = c.shape().slice(0, c.dim() - 2);
  return {batch, x.broadcast_to(batch.joined(x.shape().slice(x.dim() - 2, x.dim()))).strides()};
}

template <class T>
void multiply(const Array& c, const Array& a, const Array& b) {
  using Matrix = Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;
  constexpr int64_t kBlock = 64;
  const int64_t rows = c.size(c.dim() - 2);
  const int64_t cols = c.shape().back();
  const int64_t depth = a.shape().back();
  const int64_t blocks = ceil_div(rows, kBlock);
  const IndexSpace a_starts = starts(a, c);
  const IndexSpace b_starts = starts(b, c);
  const int64_t cost = 64 + 2 * std::min(rows, kBlock) * cols * depth;
  parallel_for(a_starts.size() * blocks, grain_for(cost), [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t i = task / blocks;
      const int64_t row = task % blocks * kBlock;
      const int64_t count = std::min(kBlock, rows - row);
      Matrix(c.data<T>() + (i * rows + row) * cols, count, cols).noalias() =
          Matrix(a.data<T>() + a_starts.offset(i) + row * depth, count, depth) *
          Matrix(b.data<T>() + b_starts.offset(i), depth, cols);
    }
  });
}

}  // namespace

void generic_matmul(const Array& c, const Array& a, const Array& b) {
  if (c.numel() == 0 || a.numel() == 0) return fill(c, 0);
  const DType dtype = compute_type(c.dtype());
  const auto dense = [dtype](const Array& x) {
    return with_layout(x, contiguous_strides(x.shape()), dtype);
  };
  if (dtype == DType::Complex64) return multiply<Complex64>(c, dense(a), dense(b));
  const Array wide = c.dtype() == dtype ? c : Array::empty(c.shape(), dtype);
  multiply<std::uint64_t>(wide, dense(a), dense(b));  // Only unsigned overflow is defined.
  if (c.dtype() != dtype) copy(c, wide);
}

}  // namespace spool::kernels
