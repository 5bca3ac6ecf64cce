#pragma once

// What the Trainer does differently on several ranks.

#include <spool/train/checkpoint.hpp>
#include <spool/train/data_parallel.hpp>
#include <spool/train/internal/tally.hpp>

namespace spool::detail {

struct Run;

/// Makes a loader serve this rank's share until the end of the scope, and then whole batches.
class Sharded {
 public:
  explicit Sharded(data::DataLoader& loader);
  Sharded(const Sharded&) = delete;
  Sharded& operator=(const Sharded&) = delete;
  ~Sharded();

 private:
  data::DataLoader* loader_;
};

/// The ranks that do a run together. Only rank 0 has outputs.
class Team {
 public:
  /// Throws unless all ranks have the same model and data.
  explicit Team(Run& run);

  /// Gives all ranks the state of rank 0, which may have resumed. `checkpoint` is the Trainer's.
  void follow_first_rank(const Checkpoint& checkpoint) const;

  /// Computes the gradient of the mean loss over all shares of `batches`, which the training loader
  /// has just served.
  Tally backward(const StepFunction& step, std::span<const data::Batch> batches,
                 const MetricOptions& options);

 private:
  Run* run_;
  distributed::DataParallel parallel_;
  Sharded training_;
  int64_t batch_size_;
};

/// Whether `flag` is set on any rank.
bool on_any_rank(bool flag);

/// Rank 0's scores. Times differ between ranks, as may what callbacks add.
Scores from_first_rank(const Scores& scores);

}  // namespace spool::detail
