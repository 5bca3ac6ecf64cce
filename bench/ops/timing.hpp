#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace spool::bench {

/// The median time of `run`, in microseconds, over at least `seconds` and three calls after a
/// first. peers/torch_ops.py does the same.
template <class Run>
double median_microseconds(const Run& run, double seconds) {
  using Clock = std::chrono::steady_clock;
  run();
  std::vector<double> times;
  const auto end = Clock::now() + std::chrono::duration<double>(seconds);
  for (auto start = Clock::now(); times.size() < 3 || start < end; start = Clock::now()) {
    run();
    times.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace spool::bench
