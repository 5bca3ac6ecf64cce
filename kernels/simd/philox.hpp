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

/// Batch `batch` of `stream`. Word w of its counter c lands at `w * 64 + c` on every target.
inline void random_batch(RandomStream stream, int64_t batch, std::uint32_t* HWY_RESTRICT words) {
  using std::uint32_t;
  using std::uint64_t;
  // Each word sits in the low half of a 64-bit lane, whose high half is ignored.
  using Words = Vec<uint64_t>;
  const auto times = [](Words x, uint32_t factor) {
    return hn::MulEven(hn::BitCast(Tag<uint32_t>(), x), splat(factor));
  };
  constexpr int64_t kCounters = kRandomBatch / 4;
  constexpr int64_t kChains = 4;  // Independent counters hide the latency of the rounds.
  const auto first = static_cast<uint64_t>(batch * kCounters);
  for (int64_t i = 0; i < kCounters; i += kChains * kLanes<uint64_t>) {
    Words chains[kChains][4];
    SPOOL_UNROLL
    for (int64_t j = 0; j < kChains; ++j) {
      chains[j][0] = hn::Iota(Tag<uint64_t>(), 0) + splat(first + i + j * kLanes<uint64_t>);
      chains[j][1] = splat(first >> 32U);
      chains[j][2] = splat(stream.index);
      chains[j][3] = splat(stream.index >> 32U);
    }
    for (uint64_t round = 0; round < 10; ++round) {
      const Words key_low = splat(stream.seed + round * 0x9E3779B9U);
      const Words key_high = splat((stream.seed >> 32U) + round * 0xBB67AE85U);
      SPOOL_UNROLL
      for (Words* x : chains) {
        const Words from_first = times(x[0], 0xD2511F53U);
        const Words from_third = times(x[2], 0xCD9E8D57U);
        x[0] = hn::Xor3(hn::ShiftRight<32>(from_third), x[1], key_low);
        x[1] = from_third;
        x[2] = hn::Xor3(hn::ShiftRight<32>(from_first), x[3], key_high);
        x[3] = from_first;
      }
    }
    const hn::Rebind<uint32_t, Tag<uint64_t>> narrow;
    SPOOL_UNROLL
    for (int64_t j = 0; j < kChains; ++j) {
      SPOOL_UNROLL
      for (int64_t w = 0; w < 4; ++w) {
        hn::StoreU(hn::TruncateTo(narrow, chains[j][w]), narrow,
                   words + w * kCounters + i + j * kLanes<uint64_t>);
      }
    }
  }
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
