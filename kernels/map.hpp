#pragma once

#include <initializer_list>
#include <span>
#include <spool/core/array.hpp>

namespace spool::kernels {

/// The dtype in which arithmetic on `dtype` is done: int64, float32, float64 or complex64.
constexpr DType compute_type(DType dtype) {
  if (dtype <= DType::Int64) return DType::Int64;
  return dtype < DType::Float32 ? DType::Float32 : dtype;
}

/// Computes `count` consecutive outputs from as many of each input, all of one compute type.
/// After the inputs, `in` points to one value for each setting. Of several real inputs, those with
/// their bit set in `repeated` are one value too.
using RowKernel = void (*)(void* out, const void* const* in, int64_t count, unsigned repeated);

/// An elementwise function, as one loop per compute type. simd/formula.hpp makes them.
struct Formula {
  /// Null if the function has no meaning for `compute`.
  RowKernel (*select)(DType compute);
  int64_t cost = 1;  ///< Of an element, as for grain_for().

  bool supports(DType dtype) const { return select(compute_type(dtype)) != nullptr; }
};

/// Lets a list name arrays, temporaries included, without copying them.
struct ArrayRef {
  ArrayRef(const Array& array) : array(&array) {}
  const Array* array;
};

/// out = formula(inputs..., settings...), computed as for `dtype`. The inputs may have any dtypes
/// and strides, and broadcast to `out`. One may be `out` itself, but none may overlap it otherwise.
void map(const Formula& formula, const Array& out, std::initializer_list<ArrayRef> inputs,
         DType dtype, std::span<const double> settings = {});

/// The same, computed as for `out`'s dtype.
inline void map(const Formula& formula, const Array& out, std::initializer_list<ArrayRef> inputs) {
  map(formula, out, inputs, out.dtype());
}

}  // namespace spool::kernels
