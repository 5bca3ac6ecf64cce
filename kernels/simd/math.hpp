// Exponentials and logarithms on vectors, within 4 ulp over the whole range: overflow, denormals,
// infinities and NaN included. special.hpp has the rarer functions.
#if defined(SPOOL_SIMD_MATH) == defined(HWY_TARGET_TOGGLE)
#ifdef SPOOL_SIMD_MATH
#undef SPOOL_SIMD_MATH
#else
#define SPOOL_SIMD_MATH
#endif

#include <hwy/contrib/math/math-inl.h>

#include <array>
#include <limits>
#include <numbers>
#include <spool/kernels/simd/vec.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE::math {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <class V>
inline constexpr bool kSingle = std::is_same_v<Lane<V>, float>;

/// One constant for float lanes and another for double lanes.
template <class V>
HWY_INLINE V by_precision(double for_float, double for_double) {
  return constant<V>(kSingle<V> ? for_float : for_double);
}

// These two keep a NaN in `x`.
template <class V>
HWY_INLINE V at_most(V x, V limit) {
  if constexpr (kKeepsSecondNan) return hn::Min(limit, x);
  return hn::IfThenElse(x > limit, limit, x);
}

template <class V>
HWY_INLINE V at_least(V x, V limit) {
  if constexpr (kKeepsSecondNan) return hn::Max(limit, x);
  return hn::IfThenElse(x < limit, limit, x);
}

/// c[0] + c[1] x + c[2] x^2 + ...
template <class V, std::size_t kCount>
HWY_INLINE V polynomial(V x, const std::array<double, kCount>& c) {
  V total = constant<V>(c[kCount - 1]);
  SPOOL_UNROLL
  for (std::size_t i = kCount - 1; i > 0; --i) total = hn::MulAdd(total, x, constant<V>(c[i - 1]));
  return total;
}

/// Taylor coefficients: 1 / first!, 1 / (first + step)!, ...
template <std::size_t kCount>
consteval std::array<double, kCount> inverse_factorials(std::size_t first, std::size_t step) {
  std::array<double, kCount> terms{};
  double factorial = 1;
  std::size_t n = 0;
  for (std::size_t i = 0; i < kCount; ++i) {
    while (n < first + i * step) factorial *= static_cast<double>(++n);
    terms[i] = 1 / factorial;
  }
  return terms;
}

/// The whole number nearest to x * factor, if that is below a million. The sum has no room for a
/// fraction.
template <class V>
HWY_INLINE V rounded_product(V x, double factor) {
  const V shift = by_precision<V>(0x1.8p23, 0x1.8p52);
  return hn::MulAdd(x, constant<V>(factor), shift) - shift;
}

/// x * 2^n for a whole n, which may be up to twice the largest exponent.
template <class V>
HWY_INLINE V ldexp(V x, V n) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  if constexpr (kSingle<V>) {
    return V{_mm512_scalef_ps(x.raw, n.raw)};
  } else {
    return V{_mm512_scalef_pd(x.raw, n.raw)};
  }
#else
  const hn::DFromV<V> tag;
  const hn::RebindToUnsigned<decltype(tag)> bits;
  constexpr int kMantissaBits = std::numeric_limits<Lane<V>>::digits - 1;
  // Adding this leaves the biased exponent in the low bits.
  const V bias = by_precision<V>(0x1p23 + 127, 0x1p52 + 1023);
  const V half = rounded_product(n, 0.5);
  const auto first = hn::ShiftLeft<kMantissaBits>(hn::BitCast(bits, half + bias));
  const auto second = hn::ShiftLeft<kMantissaBits>(hn::BitCast(bits, n - half + bias));
  return x * hn::BitCast(tag, first) * hn::BitCast(tag, second);
#endif
}

/// exp(x) as (1 + fraction) * 2^exponent, with the first factor between 0.7 and 1.42.
template <class V>
struct Power {
  V fraction;
  V exponent;
};

template <class V>
HWY_INLINE Power<V> split_exp(V x) {
  x = at_least(at_most(x, by_precision<V>(91, 712)), by_precision<V>(-105, -747));
  const V n = rounded_product(x, std::numbers::log2e);
  // log(2) in two parts, of which the first is short enough to multiply exactly.
  // NOLINTNEXTLINE(modernize-use-std-numbers)
  V r = hn::NegMulAdd(n, by_precision<V>(0x1.62ep-1, 0x1.62e42ffp-1), x);
  r = hn::NegMulAdd(n, by_precision<V>(0x1.0bfbe8e7bcd5ep-15, -0x1.718432a1b0e26p-35), r);
  constexpr auto kTerms = inverse_factorials<(kSingle<V> ? 6 : 12)>(2, 1);
  return {hn::MulAdd(polynomial(r, kTerms), r * r, r), n};
}

template <class V>
HWY_INLINE V exp(V x) {
  const Power<V> power = split_exp(x);
  return ldexp(power.fraction + constant<V>(1), power.exponent);
}

/// exp(x) - 1, except that either zero gives +0.
template <class V>
HWY_INLINE V exp_minus_one(V x) {
  const V one = constant<V>(1);
  const Power<V> power = split_exp(at_least(x, constant<V>(-40)));
  return ldexp(power.fraction + (one - ldexp(one, hn::Neg(power.exponent))), power.exponent);
}

template <class V>
HWY_INLINE V expm1(V x) {
  return hn::CopySign(exp_minus_one(x), x);
}

template <class V>
HWY_INLINE V log(V x) {
  const hn::DFromV<V> tag;
  const V zero = hn::Zero(tag);
  const V finite = hn::IfThenElse(x < constant<V>(kInfinity), hn::Log(tag, hn::Abs(x)), x);
  return hn::IfThenElse(x == zero, constant<V>(-kInfinity),
                        hn::IfThenElse(x < zero, hn::NaN(tag), finite));
}

template <class V>
HWY_INLINE V log1p(V x) {
  const V one = constant<V>(1);
  const V sum = one + x;
  // What rounding took from the sum, times the logarithm's slope there.
  const V lost = (x - (sum - one)) / sum;
  return hn::CopySign(log(sum) + hn::IfThenZeroElse(hn::IsNaN(lost), lost), x);
}

template <class V>
HWY_INLINE V tanh(V x) {
  const V size = at_most(hn::Abs(x), constant<V>(20));
  const V grown = exp_minus_one(size + size);
  return hn::CopySign(grown / (grown + constant<V>(2)), x);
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
