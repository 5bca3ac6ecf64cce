#pragma once

#include <algorithm>
#include <chrono>

namespace spool::detail {

/// Rations a chore such as saving, so that it takes little of a run however short the epochs are.
class Pace {
 public:
  /// The time since the chore was last done.
  double seconds() const { return std::chrono::duration<double>(Clock::now() - done_).count(); }
  /// Whether it has been a second, and twenty times as long as the chore took.
  bool allows() const { return seconds() >= std::max(1.0, 20 * cost_); }

  template <class Chore>
  void run(const Chore& chore) {
    done_ = Clock::now();
    chore();
    cost_ = seconds();
    done_ = Clock::now();
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point done_ = Clock::now();
  double cost_ = 0;
};

}  // namespace spool::detail
