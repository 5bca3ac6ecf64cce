#pragma once

#include <cstdint>
#include <spool/core/dtype.hpp>
#include <spool/core/internal/arithmetic.hpp>

namespace spool::kernels {

using std::int64_t;

/// What happens to a product's sums on their way from registers to memory, in this order.
template <class T>
struct Epilogue {
  bool accumulate = false;  ///< Add what the output already holds.
  const T* bias = nullptr;  ///< Add one value per column.
  bool relu = false;
};

/// C = A B. Tables of offsets address A and the rows of C, so A may be a matrix, its transpose or
/// the windows of an image, all read where they lie.
template <class T>
struct Product {
  const T* a;  ///< A(i, k) = a[a_rows[i] + a_depth[k]]
  const int64_t* a_rows;
  const int64_t* a_depth;
  const T* b;  ///< B(k, j) = b[k * b_stride + j]. Rows are read on to a whole number of vectors.
  int64_t b_stride;
  T* c;  ///< C(i, j) = c[c_rows[i] + j]. When accumulating, rows may overlap.
  const int64_t* c_rows;
  int64_t rows;
  int64_t cols;
  int64_t depth;
  Epilogue<T> epilogue = {};
};

/// The register-tiled loop under every real product, for the current SIMD target.
template <class T>
struct MicroKernel {
  int64_t lanes;        ///< Elements in a vector.
  int64_t panel_width;  ///< Columns that one pass over A covers.
  /// Runs on the calling thread. It is fastest when a panel of B fits in its cache.
  void (*multiply)(const Product<T>&);
  /// Such a one, from sparse.hpp, packs B by itself.
  bool skips_zeros = false;

  /// If `paired`, the elements of A and B are those of pairs.hpp.
  static MicroKernel current(bool paired = false);
};

/// The elements in a vector of float32 or float64, on the current SIMD target.
inline int64_t lanes_of(DType dtype) {
  return dtype == DType::Float64 ? MicroKernel<double>::current().lanes
                                 : MicroKernel<float>::current().lanes;
}

/// Every register tile's height divides this, so blocks of rows should be multiples of it.
inline constexpr int64_t kRowMultiple = 24;

/// A product of one row gains from a B this wide, also where a panel is narrower.
template <class T>
inline constexpr int64_t kLoneRowWidth = 256 / sizeof(T);

/// A stride of at least `size` that is an odd number of `line`s, so that rows do not crowd into a
/// few cache sets.
constexpr int64_t odd_stride(int64_t size, int64_t line) {
  return (ceil_div(size, line) | 1) * line;
}

/// Turns a product's size into a cost for grain_for().
inline constexpr int64_t kMultiplyAddsPerElementwiseOp = 12;

}  // namespace spool::kernels
