#include <algorithm>
#include <spool/core/internal/contention.hpp>

namespace spool {

using namespace std::chrono_literals;

void Contention::record(Clock::time_point now, Clock::duration waited, Clock::duration piece) {
  constexpr Clock::duration kWindow = 40ms;
  constexpr Clock::duration kShortestPause = 100ms;
  constexpr Clock::duration kLongestPause = 3200ms;

  // Uneven pieces do not explain a wait this long.
  if (waited > 1ms && waited > 2 * piece) {
    stalled_ += waited;
    ++stalls_;
  }
  // One stall is a hiccup. Several that fill much of the window will go on.
  const bool crowded = stalls_ >= 3 && 3 * stalled_ > std::max(now - window_start_, kWindow);
  if (crowded) {
    pause_ = std::clamp(2 * pause_, kShortestPause, kLongestPause);
    resume_ = now + pause_;
  } else if (now - window_start_ > kWindow) {
    pause_ /= 2;
  } else {
    return;
  }
  window_start_ = std::max(now, resume_);
  stalled_ = {};
  stalls_ = 0;
}

}  // namespace spool
