#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

/// Rows and columns of elements in memory. Strides count elements.
struct Plane {
  void* data = nullptr;
  DType dtype = DType::Float32;
  int64_t row_stride = 0;
  int64_t col_stride = 0;

  template <class T>
  static Plane of(const T* data, int64_t row_stride, int64_t col_stride = 1) {
    return {const_cast<T*>(data), dtype_of<T>, row_stride, col_stride};
  }
  template <class T>
  T* row(int64_t index) const {
    return static_cast<T*>(data) + index * row_stride;
  }
  Plane transposed() const { return {data, dtype, col_stride, row_stride}; }
  friend bool operator==(const Plane&, const Plane&) = default;
};

/// Copies `rows` by `cols` elements on the calling thread, converting their dtype. Every change of
/// layout or dtype comes down to this.
void copy_plane(const Plane& to, const Plane& from, int64_t rows, int64_t cols);

}  // namespace spool::kernels
