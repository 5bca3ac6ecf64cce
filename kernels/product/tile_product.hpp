#pragma once

#include <spool/kernels/product/index_space.hpp>
#include <spool/kernels/product/micro_kernel.hpp>
#include <vector>

namespace spool::kernels {

/// The micro-kernel for many small products C = A B whose A and C keep the same strides, so that
/// its tables are made once. Threads may share one.
template <class T>
class TileProduct {
 public:
  /// `rows` and `depth` are A's axes at their longest.
  TileProduct(const IndexSpace& rows, const IndexSpace& depth, int64_t c_stride,
              bool paired = false)
      : kernel_(MicroKernel<T>::current(paired)),
        a_rows_(rows.table()),
        a_depth_(depth.table()),
        c_rows_(IndexSpace(rows.size(), c_stride).table()) {}

  struct Size {
    int64_t rows, cols, depth;
  };

  /// Runs on the calling thread. B's rows are read on to a whole number of vectors.
  void operator()(T* c, const T* a, const T* b, int64_t b_stride, Size size,
                  Epilogue<T> epilogue = {}) const {
    kernel_.multiply({.a = a,
                      .a_rows = a_rows_.data(),
                      .a_depth = a_depth_.data(),
                      .b = b,
                      .b_stride = b_stride,
                      .c = c,
                      .c_rows = c_rows_.data(),
                      .rows = size.rows,
                      .cols = size.cols,
                      .depth = size.depth,
                      .epilogue = epilogue});
  }

 private:
  MicroKernel<T> kernel_;
  std::vector<int64_t> a_rows_, a_depth_, c_rows_;
};

}  // namespace spool::kernels
