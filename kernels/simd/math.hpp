// Highway's math functions, extended to the whole range: overflow, denormals, infinities and NaN.
#if defined(SPOOL_SIMD_MATH) == defined(HWY_TARGET_TOGGLE)
#ifdef SPOOL_SIMD_MATH
#undef SPOOL_SIMD_MATH
#else
#define SPOOL_SIMD_MATH
#endif

#include <hwy/contrib/math/math-inl.h>

#include <limits>
#include <spool/kernels/simd/vec.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE::math {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class V>
HWY_INLINE V exp(V x) {
  const V overflows = constant<V>(sizeof(Lane<V>) == 4 ? 89 : 710);
  const V underflows = constant<V>(sizeof(Lane<V>) == 4 ? -104 : -746);
  const V in_range = hn::Max(hn::Min(x, overflows), underflows);
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(hn::DFromV<V>(), in_range));
}

template <class V>
HWY_INLINE V log(V x) {
  const hn::DFromV<V> tag;
  const V zero = hn::Zero(tag);
  const V finite = hn::IfThenElse(x < constant<V>(kInfinity), hn::Log(tag, x), x);
  return hn::IfThenElse(x == zero, constant<V>(-kInfinity),
                        hn::IfThenElse(x < zero, hn::NaN(tag), finite));
}

template <class V>
HWY_INLINE V tanh(V x) {
  const V saturated = constant<V>(20);
  const V in_range = hn::Max(hn::Min(x, saturated), hn::Neg(saturated));
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(hn::DFromV<V>(), in_range));
}

template <class V>
HWY_INLINE V sigmoid(V x) {
  const V one = constant<V>(1);
  const V small = exp(hn::Neg(hn::Abs(x)));  // Never overflows, so tiny results keep their digits.
  return hn::IfThenElse(x < constant<V>(0), small, one) / (one + small);
}

}  // namespace spool::kernels::HWY_NAMESPACE::math
HWY_AFTER_NAMESPACE();

#endif
