#include <Eigen/Core>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/precision.hpp>
#include <spool/kernels/binary.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/map.hpp>
#include <spool/kernels/product/contract.hpp>
#include <spool/kernels/product/generic.hpp>
#include <spool/kernels/reduce.hpp>

namespace spool::kernels {
namespace {

Array with_batch_of(const Array& c, const Array& x) {
  return x.broadcast_to(
      c.shape().slice(0, c.dim() - 2).joined(x.shape().slice(x.dim() - 2, x.dim())));
}

// Where each matrix of `x` starts, once its batch is broadcast to that of `c`.
IndexSpace starts(const Array& x, const Array& c) {
  return {c.shape().slice(0, c.dim() - 2), with_batch_of(c, x).strides()};
}

void multiply_reals(const Array& c, const Array& a, const Array& b) {
  if (c.dtype() == DType::Float64 || matmul_precision() == Precision::Float32) {
    return matmul(c, with_batch_of(c, a), with_batch_of(c, b));
  }
  const Array wide = Array::empty(c.shape(), DType::Float64);  // Mixed precision is not for these.
  multiply_reals(wide, with_dtype(a, DType::Float64), with_dtype(b, DType::Float64));
  copy(c, wide);
}

// The real parts of the complex `z`, or the imaginary ones.
Array part_of(const Array& z, int64_t part) {
  Strides strides = z.strides();
  for (int64_t& stride : strides) stride *= 2;
  return Array::borrow(z.data<float>() + part, z.shape(), strides, DType::Float32);
}

// The row-major complex `z` as rows of twice as many floats.
Array as_floats(const Array& z) {
  const Shape shape = z.shape().replaced(z.dim() - 1, 2 * z.shape().back());
  return Array::borrow(z.data(), shape, contiguous_strides(shape), DType::Float32);
}

// a b = real(a) b + i imag(a) b, and a real matrix acts on both parts of b alike.
void multiply_complex(const Array& c, const Array& a, const Array& b) {
  const Array turned = Array::empty_like(c);
  multiply_reals(as_floats(c), part_of(a, 0), as_floats(b));
  multiply_reals(as_floats(turned), part_of(a, 1), as_floats(b));
  map(add_times_i, c, {c, turned});
}

double largest_magnitude(const Array& integers) {
  const auto extreme = [&](Fold fold) {
    return static_cast<double>(*reduce(fold, integers, Dims::iota(integers.dim())).data<int64_t>());
  };
  return std::max(extreme(Fold::Max), -extreme(Fold::Min));
}

void multiply_int64(const Array& c, const Array& a, const Array& b) {
  using T = std::uint64_t;  // Only unsigned overflow is defined.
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
  if (c.dtype() == DType::Complex64) return multiply_complex(c, a, contiguous(b));

  // Floating-point products are far quicker, and exact while no sum outgrows their digits.
  const int64_t depth = a.shape().back();
  const bool repays =
      std::min(c.size(c.dim() - 2), c.shape().back()) >= 8 && c.numel() * depth >= 4096;
  const double bound =
      repays ? largest_magnitude(a) * largest_magnitude(b) * static_cast<double>(depth) : 0x1p64;
  const auto dense = [](const Array& x, DType dtype) {
    return with_layout(x, contiguous_strides(x.shape()), dtype);
  };
  const Array wide = c.dtype() == DType::Int64 ? c : Array::empty(c.shape(), DType::Int64);
  if (bound < 0x1p52) {
    const DType dtype = bound < 0x1p23 ? DType::Float32 : DType::Float64;
    const Array exact = Array::empty(c.shape(), dtype);
    multiply_reals(exact, dense(a, dtype), dense(b, dtype));
    copy(wide, exact);
  } else {
    multiply_int64(wide, dense(a, DType::Int64), dense(b, DType::Int64));
  }
  if (c.dtype() != DType::Int64) copy(c, wide);
}

}  // namespace spool::kernels
