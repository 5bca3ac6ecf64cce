// The vocabulary that SIMD kernels are written in. Like every header in this folder but
// dispatch.hpp, it is compiled once per target, which is what the toggling guard is for.
#if defined(SPOOL_SIMD_VEC) == defined(HWY_TARGET_TOGGLE)
#ifdef SPOOL_SIMD_VEC
#undef SPOOL_SIMD_VEC
#else
#define SPOOL_SIMD_VEC
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <spool/kernels/simd/dispatch.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using std::int64_t;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vec = hn::Vec<Tag<T>>;
/// The type of one lane of the vector V.
template <class V>
using Lane = hn::TFromD<hn::DFromV<V>>;
template <class T>
inline constexpr int64_t kLanes = hn::MaxLanes(Tag<T>());

template <class T>
HWY_INLINE Vec<T> splat(T value) {
  return hn::Set(Tag<T>(), value);
}

/// A constant in every lane of a V.
template <class V>
HWY_INLINE V constant(double value) {
  return splat(static_cast<Lane<V>>(value));
}

/// A lane count that is known to be a whole vector.
struct AllLanes {};

template <class T>
HWY_INLINE Vec<T> load(const T* from, AllLanes /*count*/ = {}) {
  return hn::LoadU(Tag<T>(), from);
}

template <class T>
HWY_INLINE void store(Vec<T> value, T* to, AllLanes /*count*/ = {}) {
  hn::StoreU(value, Tag<T>(), to);
}

/// The first `count` lanes, with zeros in the rest. Memory beyond them is not touched.
template <class T>
HWY_INLINE Vec<T> load(const T* from, int64_t count) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return hn::MaskedLoad(hn::FirstN(Tag<T>(), count), Tag<T>(), from);
#else
  T lanes[kLanes<T>] = {};
  std::copy_n(from, std::min(count, kLanes<T>), lanes);
  return load(lanes);
#endif
}

template <class T>
HWY_INLINE void store(Vec<T> value, T* to, int64_t count) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  // AMD's cores without AVX-512 take many times as long over a masked store.
  if (HWY_TARGET == HWY_AVX2 && count >= kLanes<T>) return store(value, to);
  hn::BlendedStore(value, hn::FirstN(Tag<T>(), count), Tag<T>(), to);
#else
  T lanes[kLanes<T>];
  store(value, lanes);
  std::copy_n(lanes, std::min(count, kLanes<T>), to);
#endif
}

/// `value` in its first `count` lanes and `rest` in the others.
template <class V>
HWY_INLINE V first_lanes(V value, int64_t count, V rest) {
  return hn::IfThenElse(hn::FirstN(hn::DFromV<V>(), count), value, rest);
}

template <class V>
HWY_INLINE V first_lanes(V value, AllLanes /*count*/, V /*rest*/) {
  return value;
}

/// Calls `body(i, lanes)` for each vector of T in [0, count). `lanes` goes to load and store, so
/// one generic lambda serves the whole vectors and the remainder.
template <class T, class Body>
HWY_INLINE void for_lanes(int64_t count, const Body& body) {
  int64_t i = 0;
  for (; i + kLanes<T> <= count; i += kLanes<T>) body(i, AllLanes{});
  if (i < count) body(i, count - i);
}

template <class V>
HWY_INLINE Lane<V> sum_of_lanes(V value) {
  return hn::GetLane(hn::SumOfLanes(hn::DFromV<V>(), value));
}

/// max(x, 0), keeping NaN.
template <class V>
HWY_INLINE V rectified(V x) {
  return hn::IfThenZeroElse(x <= constant<V>(0), x);
}

/// Whether Min and Max give their second operand if either is NaN, as x86's do.
inline constexpr bool kKeepsSecondNan = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2;

/// The larger, or NaN if either is. Hardware maxima drop NaN, each in its own way.
template <class V>
HWY_INLINE V max_or_nan(V a, V b) {
  if constexpr (kKeepsSecondNan) return hn::IfThenElse(hn::IsNaN(a), a, hn::Max(a, b));
  return hn::IfThenElse(hn::Or(a > b, hn::IsNaN(a)), a, b);
}

template <class V>
HWY_INLINE V min_or_nan(V a, V b) {
  if constexpr (kKeepsSecondNan) return hn::IfThenElse(hn::IsNaN(a), a, hn::Min(a, b));
  return hn::IfThenElse(hn::Or(a < b, hn::IsNaN(a)), a, b);
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
