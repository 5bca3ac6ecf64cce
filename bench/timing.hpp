#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace spool::bench {

/// The median time of `run`, in microseconds. After `warm_up` calls, it times two more than that
/// and for at least `seconds`. The scripts in peers/ do the same.
template <class Run>
double median_microseconds(const Run& run, double seconds, std::size_t warm_up = 1) {
  using Clock = std::chrono::steady_clock;
  for (std::size_t i = 0; i < warm_up; ++i) run();
  std::vector<double> times;
  const auto end = Clock::now() + std::chrono::duration<double>(seconds);
  for (auto start = Clock::now(); times.size() < warm_up + 2 || start < end; start = Clock::now()) {
    run();
    times.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace spool::bench
