#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace spool {

/// Shows on standard error how a pass over the data is going: the mean loss so far, samples per
/// second and the time left. It is one redrawn line on a terminal, and a few log lines elsewhere.
class ProgressBar {
 public:
  /// Starts the clock on a pass over `total` samples.
  ProgressBar(std::string label, std::int64_t total);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  /// Leaves a last line that says how far the pass got, unless it was completed and so has one.
  ~ProgressBar();

  /// Starts where an earlier process left off: after `samples` whose mean loss was `loss`.
  void resume_at(std::int64_t samples, double loss);
  /// Counts a batch of `samples` whose mean loss was `loss`.
  void update(std::int64_t samples, double loss);

  /// The mean loss over the samples so far; NaN before the first.
  double mean_loss() const;

 private:
  double seconds() const;
  bool is_due() const;
  void show(bool last);

  std::string label_;
  std::int64_t total_;
  bool on_terminal_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::int64_t done_ = 0;
  std::int64_t resumed_at_ = 0;
  double loss_sum_ = 0;
  std::int64_t shown_done_ = 0;
  double shown_seconds_ = 0;
  bool finished_ = false;
};

}  // namespace spool
