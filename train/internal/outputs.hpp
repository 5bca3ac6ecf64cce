#pragma once

#include <memory>
#include <spool/train/checkpoint.hpp>

namespace spool::detail {

struct Run;

/// Something that a run prints or writes. It reads the run, and has no say in it.
class Output {
 public:
  explicit Output(const Run& run) : run_(run) {}
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  virtual ~Output() = default;

  /// Also when the run resumes within an epoch.
  virtual void epoch_started() {}
  virtual void step_done() {}
  /// Follows step_done() if the epoch goes on. A run can resume from here, and from epoch_done().
  virtual void between_steps() {}
  virtual void epoch_done() {}

  // A run ends with one of these, or with an error.
  virtual void interrupted() {}
  virtual void diverged() {}
  virtual void finished() {}

 protected:
  const Run& run_;
};

/// Claims the run's folder, resumes from it if asked to, and decides what is printed and written.
/// `checkpoint` is the Trainer's, without the parts of the run.
void open_outputs(Run& run, const Checkpoint& checkpoint);

/// The progress bar, and a line of scores per epoch.
std::unique_ptr<Output> console_output(const Run& run);
/// The curves, histograms of the weights, and a sheet of the worst mistakes.
std::unique_ptr<Output> tensorboard_output(const Run& run);
/// metrics.csv and report.html.
std::unique_ptr<Output> summary_output(const Run& run);
/// The checkpoints, and the final model.
std::unique_ptr<Output> checkpoint_output(const Run& run, Checkpoint checkpoint);

}  // namespace spool::detail
