// Random bits from Philox4x32-10 (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3").
#if defined(SPOOL_SIMD_PHILOX) == defined(HWY_TARGET_TOGGLE)
#ifdef SPOOL_SIMD_PHILOX
#undef SPOOL_SIMD_PHILOX
#else
#define SPOOL_SIMD_PHILOX
#endif

#include <spool/core/generator.hpp>
#include <spool/kernels/simd/vec.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {

/// The 32-bit words in one batch of a stream.
inline constexpr int64_t kRandomBatch = 256;

/// Batch `batch` of `stream`. Word w of its counter c lands at `w * 64 + c` on every target. The
/// compiler vectorises the loop over counters.
inline void random_batch(RandomStream stream, int64_t batch, std::uint32_t* HWY_RESTRICT words) {
  using std::uint32_t;
  using std::uint64_t;
  constexpr uint32_t kCounters = kRandomBatch / 4;
  const uint64_t first = static_cast<uint64_t>(batch) * kCounters;
  for (uint32_t i = 0; i < kCounters; ++i) {
    uint32_t a = static_cast<uint32_t>(first) + i;
    auto b = static_cast<uint32_t>(first >> 32U);
    auto c = static_cast<uint32_t>(stream.index);
    auto d = static_cast<uint32_t>(stream.index >> 32U);
    SPOOL_UNROLL
    for (uint32_t round = 0; round < 10; ++round) {
      const uint32_t key_low = static_cast<uint32_t>(stream.seed) + round * 0x9E3779B9U;
      const uint32_t key_high = static_cast<uint32_t>(stream.seed >> 32U) + round * 0xBB67AE85U;
      const uint64_t from_a = uint64_t{a} * 0xD2511F53U;
      const uint64_t from_c = uint64_t{c} * 0xCD9E8D57U;
      a = static_cast<uint32_t>(from_c >> 32U) ^ b ^ key_low;
      b = static_cast<uint32_t>(from_c);
      c = static_cast<uint32_t>(from_a >> 32U) ^ d ^ key_high;
      d = static_cast<uint32_t>(from_a);
    }
    words[i] = a;
    words[kCounters + i] = b;
    words[2 * kCounters + i] = c;
    words[3 * kCounters + i] = d;
  }
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
