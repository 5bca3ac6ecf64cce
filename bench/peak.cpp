#include "peak.hpp"

#include <chrono>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/threads.hpp>

#define HWY_TARGET_INCLUDE "peak.cpp"
#include <spool/kernels/simd/each_target.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {

// Returns how many operations it did.
double multiply_and_add() {
  constexpr int kChains = 12;  // More than any core has in flight.
  constexpr int kRounds = 1 << 18;
  volatile float opaque = 0.5F;
  const Vec<float> factor = splat<float>(opaque);
  Vec<float> chains[kChains];
  for (Vec<float>& chain : chains) chain = splat<float>(opaque);
  for (int round = 0; round < kRounds; ++round) {
    SPOOL_UNROLL
    for (Vec<float>& chain : chains) chain = hn::MulAdd(chain, factor, factor);
  }
  SPOOL_UNROLL
  for (const Vec<float>& chain : chains) opaque = hn::GetLane(chain);
  return 2.0 * kRounds * kChains * kLanes<float>;
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

double measure_peak_gflops() {
  const auto work = SPOOL_DISPATCH(multiply_and_add);
  const double operations = work() * get_num_threads();
  double best = 0;
  for (int attempt = 0; attempt < 100; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    parallel_for(get_num_threads(), 1, [&](int64_t /*begin*/, int64_t /*end*/) { work(); });
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    best = std::max(best, operations / time.count());
  }
  return best;
}

}  // namespace spool::kernels
#endif
