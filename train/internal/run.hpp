#pragma once

#include <chrono>
#include <memory>
#include <spool/train/internal/outputs.hpp>
#include <spool/train/internal/tally.hpp>
#include <spool/train/internal/team.hpp>
#include <spool/train/interrupt.hpp>
#include <spool/train/monitors.hpp>
#include <spool/train/run_folder.hpp>
#include <spool/train/trainer.hpp>

namespace spool::detail {

/// One call of Trainer::fit(): what it works on, how far it has come, and who is told.
struct Run {
  Run(nn::Module& model, optim::Optimizer& optimizer, const TrainerOptions& options,
      data::DataLoader& training, data::DataLoader* validation);

  bool is_over() const { return stopped || epoch >= options.epochs; }
  /// The time spent on the run, that before a resume included.
  double seconds() const;

  void count_step(const Tally& tally);
  /// The row of the epoch under way.
  Scores epoch_scores() const;
  void count_epoch(const Scores& scores);
  /// The last epoch's value of the score that decides what is best.
  double monitored() const { return epochs[monitor].back(); }

  /// These throw Diverged.
  void require_finite(std::string_view what, double value, int64_t at_step) const;
  void require_finite_weights() const;

  void tell(void (Output::*event)()) const {
    for (const auto& output : outputs) (*output.*event)();
  }

  /// The counters, tallies and histories, and the parameters that are not the model's.
  StateDict state_dict() const;
  void load_state_dict(const StateDict& state);

  nn::Module& model;
  optim::Optimizer& optimizer;
  const TrainerOptions& options;
  data::DataLoader& training;
  data::DataLoader* validation;
  std::string monitor;
  RunPaths paths;

  int64_t epoch = 0;    ///< Those that are done.
  int64_t step = 0;     ///< Those that are done, in all epochs.
  int64_t batches = 0;  ///< Those taken in this epoch.
  bool stopped = false;
  double lr = 0;  ///< Of the last step.
  Tally last_step;
  Tally this_epoch;
  Tally since_logged;
  History epochs;
  History steps;  ///< A row for every `log_steps`.
  std::optional<Evaluation> evaluation;
  std::optional<EarlyStopping> early_stopping;
  std::optional<BestModel> best;

  std::optional<Team> team;  ///< If there are several ranks.
  std::optional<RunFolder> folder;
  std::optional<InterruptGuard> interrupt_guard;
  std::vector<std::unique_ptr<Output>> outputs;

 private:
  optim::Settings counters();

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double earlier_seconds_ = 0;
};

}  // namespace spool::detail
