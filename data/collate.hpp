#pragma once

#include <functional>
#include <spool/data/dataset.hpp>
#include <spool/data/transform.hpp>
#include <vector>

namespace spool::data {

/// Makes a batch of samples. Any function from std::vector<Sample> to Batch converts to one.
class Collate {
 public:
  /// Leaves it to the dataset's get_batch().
  Collate() = default;
  /// Unless `function` is declared thread-safe, a loader does not prefetch by default.
  template <class F>
    requires(!std::is_same_v<F, Collate> &&
             std::is_invocable_r_v<Batch, F&, const std::vector<Sample>&>)
  Collate(F function, ThreadSafe safety = ThreadSafe::No)
      : function_(std::move(function)), safety_(safety) {}

  /// Makes one batch of `samples`.
  Batch operator()(const std::vector<Sample>& samples) const { return function_(samples); }

  /// Whether there is a function.
  explicit operator bool() const { return function_ != nullptr; }
  /// Whether several workers may call it at once.
  bool is_thread_safe() const { return safety_ == ThreadSafe::Yes; }

 private:
  std::function<Batch(const std::vector<Sample>&)> function_;
  ThreadSafe safety_ = ThreadSafe::Yes;
};

/// Samples of one shape, stacked along a new first axis. It is what get_batch() does by default.
Batch stack_samples(const std::vector<Sample>& samples);

/// Options of pad_sequences().
struct PadSequencesOptions {
  double input_value = 0;      ///< What fills up the inputs.
  double target_value = -100;  ///< What fills up the targets; cross_entropy() ignores -100.
  bool pad_left = false;       ///< Fill before each sequence, so that all end at the last step.
};

/// Collates sequences [T, ...] of any lengths as [N, longest, ...]. Targets are padded in the same
/// way if their lengths differ.
Collate pad_sequences(const PadSequencesOptions& options = {});

}  // namespace spool::data
