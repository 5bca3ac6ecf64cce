#include <bit>
#include <spool/kernels/pow.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/pow.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/formula.hpp>
#include <spool/kernels/simd/special.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

struct Pow : Elementwise<Pow, 2> {
  // (mantissa * 2^scale)^exponent, to a float's precision, for a mantissa between 0.7 and 1.42.
  static Vec<double> wide(Vec<double> mantissa, Vec<double> scale, Vec<double> exponent) {
    constexpr std::array kAtanh{2., 2 / 3., 2 / 5., 2 / 7., 2 / 9., 2 / 11.};
    constexpr auto kExp = math::inverse_factorials<8>(0, 1);
    const auto ln2 = like(scale, std::numbers::ln2);
    const auto s = (mantissa - like(scale, 1)) / (mantissa + like(scale, 1));
    const auto logarithm = exponent * hn::MulAdd(scale, ln2, s * math::polynomial(s * s, kAtanh));
    const auto limited = hn::Min(hn::Max(logarithm, like(s, -200)), like(s, 200));
    const auto whole = math::rounded_product(limited, std::numbers::log2e);
    return math::ldexp(math::polynomial(hn::NegMulAdd(whole, ln2, limited), kExp), whole);
  }
  static Vec<float> real(Vec<float> base, Vec<float> exponent) {
    const Tag<float> tag;
    constexpr auto kLeastMantissa = std::bit_cast<int32_t>(std::numbers::sqrt2_v<float> / 2);
    const auto bits = hn::BitCast(Tag<int32_t>(), hn::Abs(base));
    const auto scale = hn::ShiftRight<23>(bits - splat(kLeastMantissa));
    const auto size = math::in_double<Pow>(hn::BitCast(tag, bits - hn::ShiftLeft<23>(scale)),
                                           hn::ConvertTo(tag, scale), exponent);
    const auto least = like(base, std::numeric_limits<float>::min());
    const auto finite = hn::IsFinite(hn::MulAdd(base, like(base, 0), exponent));
    if (hn::AllTrue(tag, hn::And(base >= least, finite))) return size;

    const auto half = exponent * like(base, 0.5);
    const auto power = hn::IfThenElse(math::round(half) == half, size, hn::CopySign(size, base));
    const auto fractional = hn::AndNot(math::round(exponent) == exponent, base < like(base, 0));
    const auto ordinary = hn::AndNot(fractional, hn::And(hn::Abs(base) >= least, finite));
    return math::or_else(
        ordinary, power, [](float a, float b) { return std::pow(a, b); }, base, exponent);
  }
  static Vec<double> real(Vec<double> base, Vec<double> exponent) {
    return math::each_lane([](double a, double b) { return std::pow(a, b); }, base, exponent);
  }
  static std::uint64_t integer(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    std::uint64_t power = 1;
    auto factor = static_cast<std::uint64_t>(base);
    for (auto bits = static_cast<std::uint64_t>(exponent); bits != 0; bits /= 2) {
      if (bits % 2 == 1) power *= factor;
      factor *= factor;
    }
    return power;
  }
};

using PowBySetting = Elementwise<Pow, 1, 1>;

}  // namespace
}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

const Formula pow = SPOOL_FORMULA(Pow);
const Formula pow_by_setting = SPOOL_FORMULA(PowBySetting);

}  // namespace spool::kernels
#endif
