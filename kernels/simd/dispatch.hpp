#pragma once

#include <spool/core/dtype.hpp>
#include <spool/core/simd.hpp>
#include <type_traits>

namespace spool::kernels {

template <class F>
F* for_current_target(F* baseline, std::type_identity_t<F*> avx2, std::type_identity_t<F*> avx512) {
  const SimdTarget target = simd_target();
  if (target == SimdTarget::Avx512 && avx512 != nullptr) return avx512;
  if (target == SimdTarget::Avx2 && avx2 != nullptr) return avx2;
  return baseline;
}

}  // namespace spool::kernels

/// The function `name` as compiled for the current SIMD target.
#define SPOOL_DISPATCH(name) \
  for_current_target(&HWY_STATIC_DISPATCH(name), HWY_CHOOSE_AVX2(name), HWY_CHOOSE_AVX3(name))

/// The same for `name<float>` or `name<double>`, as `dtype` says.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SPOOL_DISPATCH_REAL(dtype, name) \
  ((dtype) == DType::Float64 ? SPOOL_DISPATCH(name<double>) : SPOOL_DISPATCH(name<float>))
// NOLINTEND(bugprone-macro-parentheses)

/// Unrolls the next loop, whose count is a constant, so that arrays of vectors stay in registers.
#define SPOOL_UNROLL _Pragma("GCC unroll 32")
