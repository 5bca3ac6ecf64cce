// Trigonometry, powers and the error function on vectors, as accurate as those in math.hpp.
#if defined(SPOOL_SIMD_SPECIAL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPOOL_SIMD_SPECIAL
#undef SPOOL_SIMD_SPECIAL
#else
#define SPOOL_SIMD_SPECIAL
#endif

#include <cmath>
#include <spool/kernels/simd/math.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE::math {

template <class V>
HWY_INLINE auto lanes_of(V x) {
  std::array<Lane<V>, kLanes<Lane<V>>> lanes;
  store(x, lanes.data());
  return lanes;
}

template <class F, class T, std::size_t kCount, class... Rest>
HWY_NOINLINE void apply_to_lanes(F f, std::array<T, kCount>& first, const Rest&... rest) {
  for (std::size_t i = 0; i < kCount; ++i) first[i] = static_cast<T>(f(first[i], rest[i]...));
}

/// The scalar function `f` of each lane.
template <class F, class V, class... Rest>
HWY_INLINE V each_lane(F f, V first, Rest... rest) {
  auto lanes = lanes_of(first);
  apply_to_lanes(f, lanes, lanes_of(rest)...);
  return load(lanes.data());
}

/// `fast` in the lanes where it is `valid`, and the scalar function `f` in the rare others.
template <class Mask, class V, class F, class... Rest>
HWY_INLINE V or_else(Mask valid, V fast, F f, V first, Rest... rest) {
  if (HWY_LIKELY(hn::AllTrue(hn::DFromV<V>(), valid))) return fast;
  return hn::IfThenElse(valid, fast, each_lane(f, first, rest...));
}

/// F::wide(x...) for float vectors, computed in double.
template <class F, class... Floats>
HWY_INLINE Vec<float> in_double(Floats... x) {
  const Tag<double> wide;
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(Tag<float>(), hn::GetLane(F::wide(hn::PromoteTo(wide, x)...)));
#else
  const hn::Half<Tag<float>> half;
  const auto low = F::wide(hn::PromoteTo(wide, hn::LowerHalf(half, x))...);
  const auto high = F::wide(hn::PromoteTo(wide, hn::UpperHalf(half, x))...);
  return hn::Combine(Tag<float>(), hn::DemoteTo(half, high), hn::DemoteTo(half, low));
#endif
}

// Whether the CPU rounds in one instruction.
inline constexpr bool kHasRounding = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2;

/// The nearest whole number, with halves going to the even one.
template <class V>
HWY_INLINE V round(V x) {
  if constexpr (kHasRounding) return hn::Round(x);
  const V whole = by_precision<V>(0x1p23, 0x1p52);  // From here on there are no fractions.
  return hn::IfThenElse(hn::Abs(x) < whole, hn::CopySign(hn::Abs(x) + whole - whole, x), x);
}

template <class V>
HWY_INLINE V floor(V x) {
  if constexpr (kHasRounding) return hn::Floor(x);
  const V nearest = round(x);
  return hn::IfThenElse(nearest > x, nearest - constant<V>(1), nearest);
}

/// The sine and cosine of an angle.
template <class V>
struct Circle {
  V sin;
  V cos;
};

/// Whether circle() is accurate for `x`.
template <class V>
HWY_INLINE auto is_moderate_angle(V x) {
  return hn::Abs(x) <= by_precision<V>(8192, 1e6);
}

template <class V>
HWY_INLINE Circle<V> circle(V x) {
  const V size = hn::Abs(x);
  const V quarters = rounded_product(size, 2 / std::numbers::pi);
  // pi / 2 in four parts, of which all but the last are short enough to multiply exactly.
  V r = hn::NegMulAdd(quarters, by_precision<V>(0x1.92p0, 0x1.921fb544p0), size);
  r = hn::NegMulAdd(quarters, by_precision<V>(0x1.fb4p-12, 0x1.0b4611a6p-34), r);
  r = hn::NegMulAdd(quarters, by_precision<V>(0x1.444p-24, 0x1.3198a2ep-69), r);
  r = hn::NegMulAdd(quarters, by_precision<V>(0x1.68c234p-39, 0x1.b839a252049c1p-104), r);

  constexpr auto kSinTerms = inverse_factorials<(kSingle<V> ? 4 : 8)>(3, 2);
  constexpr auto kCosTerms = inverse_factorials<(kSingle<V> ? 6 : 9)>(0, 2);
  const V step = hn::Neg(r * r);
  const V sin = hn::MulAdd(polynomial(step, kSinTerms), step * r, r);
  const V cos = polynomial(step, kCosTerms);

  // The two low bits of the count of quarter turns say whether to swap, and which to negate.
  const hn::DFromV<V> tag;
  const hn::RebindToUnsigned<decltype(tag)> bits;
  const auto turns = hn::BitCast(bits, quarters + by_precision<V>(0x1p23, 0x1p52));
  const auto one = hn::Set(bits, 1);
  const auto swap = hn::RebindMask(tag, hn::TestBit(turns, one));
  constexpr int kToSignBit = sizeof(Lane<V>) * 8 - 2;
  const V sin_sign = hn::Xor(hn::BitCast(tag, hn::ShiftLeft<kToSignBit>(turns)), x);
  const V cos_sign = hn::BitCast(tag, hn::ShiftLeft<kToSignBit>(turns + one));
  return {hn::Xor(hn::IfThenElse(swap, cos, sin), hn::And(sin_sign, hn::SignBit(tag))),
          hn::Xor(hn::IfThenElse(swap, sin, cos), hn::And(cos_sign, hn::SignBit(tag)))};
}

/// The standard normal distribution at x.
template <class V>
struct Normal {
  V density;
  V tail;  ///< The mass beyond |x|, with its relative precision however small it is.
};

template <class V>
HWY_INLINE Normal<V> normal(V x) {
  const V bell = exp(constant<V>(-0.5) * x * x);
  const V density = bell * constant<V>(std::numbers::inv_sqrtpi / std::numbers::sqrt2);
  if constexpr (kSingle<V>) {
    // A minimax fit of tail / (t * bell) for |x| up to 14.5, where the tail underflows.
    constexpr std::array kFit{0.132956445, 0.133546352,  0.112636648, 0.119012684,  -0.0511452556,
                              0.21559301,  -0.268229306, 0.128071204, -0.0224417523};
    const V t = constant<V>(3) / (constant<V>(3) + hn::Abs(x));
    return {density, polynomial(t, kFit) * t * bell};
  } else {
    const auto tail = [](double v) { return std::erfc(std::abs(v) / std::numbers::sqrt2) / 2; };
    return {density, each_lane(tail, x)};
  }
}

template <class V>
HWY_INLINE V erf(V x) {
  if constexpr (kSingle<V>) {
    // A minimax fit of erf(x) / x in x^2, for |x| up to 1.
    constexpr std::array kFit{1.12837911,    -0.37612626,     0.112835854,   -0.0268538129,
                              0.00518832775, -0.000801019371, 7.85386073e-05};
    const V one = constant<V>(1);
    const V tail = normal(x * constant<V>(std::numbers::sqrt2)).tail;
    return hn::IfThenElse(hn::Abs(x) < one, x * polynomial(x * x, kFit),
                          hn::CopySign(one - (tail + tail), x));
  } else {
    return each_lane([](double v) { return std::erf(v); }, x);
  }
}

}  // namespace spool::kernels::HWY_NAMESPACE::math
HWY_AFTER_NAMESPACE();

#endif
