#pragma once

#include <chrono>

namespace spool {

/// Notices when other programs want our cores. OpenMP's threads spin while they wait for each
/// other, so one that has lost its core stalls every kernel for a whole time slice, and two
/// trainings side by side would each run many times slower than on one thread. While that lasts,
/// kernels stay on the calling thread, which changes no result.
class Contention {
 public:
  using Clock = std::chrono::steady_clock;

  bool wants_one_thread(Clock::time_point now) const { return now < resume_; }

  /// Takes note of a parallel region that ended `now`, in which the caller `waited` for the other
  /// threads, and a piece of the work took about `piece`.
  void record(Clock::time_point now, Clock::duration waited, Clock::duration piece);

 private:
  Clock::time_point window_start_;
  Clock::time_point resume_;
  Clock::duration stalled_{};
  Clock::duration pause_{};
  int stalls_ = 0;
};

}  // namespace spool
