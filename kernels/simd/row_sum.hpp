// Sums along a row that stay accurate however long it is.
#if defined(SPOOL_SIMD_ROW_SUM) == defined(HWY_TARGET_TOGGLE)
#ifdef SPOOL_SIMD_ROW_SUM
#undef SPOOL_SIMD_ROW_SUM
#else
#define SPOOL_SIMD_ROW_SUM
#endif

#include <spool/kernels/simd/vec.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {

/// A term, and the factor that weights it in a second sum.
template <class T>
struct WeightedTerm {
  Vec<T> value, factor;
};

struct RowSums {
  double plain = 0;
  double weighted = 0;
};

/// Both sums of the WeightedTerm `term(i, lanes)` over [0, length). Blocks add up in double.
template <class T, class Term>
HWY_INLINE RowSums sums_over_row(int64_t length, const Term& term) {
  constexpr int64_t kBlock = 64 * kLanes<T>;
  const Vec<T> zero = splat<T>(0);
  RowSums totals;
  for (int64_t first = 0; first < length; first += kBlock) {
    // Vectors take turns between two sums, so that each addition need not wait for the last.
    Vec<T> plain[2] = {zero, zero};
    Vec<T> weighted[2] = {zero, zero};
    for_lanes<T>(std::min(kBlock, length - first), [&](int64_t i, auto lanes) {
      const WeightedTerm<T> next = term(first + i, lanes);
      const Vec<T> value = first_lanes(next.value, lanes, zero);
      const Vec<T> factor = first_lanes(next.factor, lanes, zero);
      // Not std::exchange: unless inlined, code for no SIMD target passes vectors differently.
      const Vec<T> sums[2] = {plain[0] + value, hn::MulAdd(value, factor, weighted[0])};
      plain[0] = plain[1];
      weighted[0] = weighted[1];
      plain[1] = sums[0];
      weighted[1] = sums[1];
    });
    totals.plain += sum_of_lanes(plain[0] + plain[1]);
    totals.weighted += sum_of_lanes(weighted[0] + weighted[1]);
  }
  return totals;
}

/// The sum of the vectors `term(i, lanes)` over [0, length).
template <class T, class Term>
HWY_INLINE T sum_over_row(int64_t length, const Term& term) {
  const auto unweighted = [&](int64_t i, auto lanes) {
    return WeightedTerm<T>{term(i, lanes), splat<T>(0)};
  };
  return static_cast<T>(sums_over_row<T>(length, unweighted).plain);
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
