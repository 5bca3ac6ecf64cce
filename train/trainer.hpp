#pragma once

#include <optional>
#include <spool/core/error.hpp>
#include <spool/optim/plateau.hpp>
#include <spool/train/checkpoint.hpp>
#include <spool/train/evaluate.hpp>

namespace spool {
namespace detail {
struct Run;
}  // namespace detail

/// Thrown when the loss or the weights are no longer finite. The last good checkpoint is left.
struct Diverged : Error {
  using Error::Error;
};

/// Thrown after Ctrl-C or SIGTERM, once a checkpoint has been saved.
struct Interrupted : Error {
  using Error::Error;
};

/// Options of Trainer.
struct TrainerOptions {
  int64_t epochs = 1;                ///< In all, those before a resume included.
  Task task = Task::Classification;  ///< Chooses the default loss and the scores.
  LossFunction loss = {};            ///< By default cross_entropy, or mse_loss for regression.
  int64_t top_k = 5;                 ///< As in MetricOptions.
  int64_t ignore_index = -100;       ///< As in MetricOptions. The default loss ignores it too.

  int64_t accumulate = 1;  ///< Batches per step. An epoch's last step takes those that are left.
  std::optional<double> clip_grad_norm = {};   ///< The limit on all gradients' joint 2-norm.
  std::optional<double> clip_grad_value = {};  ///< On each element, applied before that.
  bool sync_batch_norm = false;  ///< On several ranks; as in distributed::DataParallelOptions.
  optim::LRScheduler* step_schedule = nullptr;   ///< Stepped after each step of the optimizer.
  optim::LRScheduler* epoch_schedule = nullptr;  ///< After each epoch; a plateau gets `monitor`.

  std::string monitor = {};  ///< A score's name; by default "val_loss", or else "loss".
  /// Which way is better. By default up for accuracy, precision, recall, f1 and r2, else down.
  std::optional<optim::Mode> mode = {};
  std::optional<int64_t> patience = {};  ///< Stop after so many epochs without a better `monitor`.
  bool keep_best = false;                ///< End with the model whose `monitor` was best.

  /// Gets the checkpoint, the final model, the logs and the report. If empty, nothing is written.
  std::filesystem::path folder = {};
  bool resume = false;             ///< Go on from the folder's checkpoint, if it has one.
  RunSettings settings = {};       ///< Yours, to be checked on resuming and shown in the report.
  double checkpoint_seconds = 60;  ///< Between checkpoints within an epoch.
  std::optional<int64_t> checkpoint_steps = {};  ///< Also save one after every so many steps.

  bool progress = true;                         ///< Show a progress bar, and each epoch's scores.
  int64_t log_steps = 50;                       ///< Steps per point of the training curves.
  std::string title = "Training run";           ///< Of the report.
  std::vector<std::string> class_names = {};    ///< For the report; by default the dataset's.
  std::vector<std::string> feature_names = {};  ///< For the report, if the inputs are table rows.
};

/// What Trainer::on_step() tells.
struct StepInfo {
  int64_t epoch;  ///< Counted from one.
  int64_t step;   ///< The steps of the run so far, this one included.
  double loss;    ///< The mean over the step's batches and all ranks, before the update.
};

/// Fits a model: the training loop, with validation, schedules, checkpoints and logs. All that it
/// is given by reference or pointer must outlive it.
class Trainer {
 public:
  /// Minimises `options.loss(model(input), target)`.
  Trainer(nn::Layer& model, optim::Optimizer& optimizer, const TrainerOptions& options = {});
  /// Minimises the loss that `step` returns, for a model with any signature. `options.loss` plays
  /// no part.
  Trainer(nn::Module& model, StepFunction step, optim::Optimizer& optimizer,
          const TrainerOptions& options = {});

  /// Runs `callback` after each step of the optimizer, while the gradients are still there.
  void on_step(std::function<void(const StepInfo&)> callback);
  /// Runs `callback` on each epoch's scores, before they are logged or monitored. It may add more.
  void on_epoch(std::function<void(Scores&)> callback);
  /// For callbacks: ends the run after this step, as if its last epoch ended here.
  void stop() { stop_requested_ = true; }

  /// What goes into a checkpoint besides the Trainer's own parts. Add your callbacks' state to it.
  Checkpoint& checkpoint() { return checkpoint_; }

  /// Does one run, and leaves the model in eval mode. Returns a row per epoch: "epoch", "step",
  /// "lr", "seconds", the training "loss" and "accuracy", and the `validation` scores after "val_".
  History fit(data::DataLoader& training, data::DataLoader& validation);
  /// The same without validation.
  History fit(data::DataLoader& training);

  /// Scores the model with this Trainer's step and metrics.
  Evaluation evaluate(data::DataLoader& loader) const;

 private:
  History fit(data::DataLoader& training, data::DataLoader* validation);
  void train_epoch(detail::Run& run);
  void take_step(detail::Run& run, std::span<const data::Batch> batches);
  void finish_epoch(detail::Run& run);
  void finish_run(detail::Run& run) const;

  nn::Module* model_;
  StepFunction step_;
  optim::Optimizer* optimizer_;
  TrainerOptions options_;
  Checkpoint checkpoint_;
  std::vector<std::function<void(const StepInfo&)>> step_callbacks_;
  std::vector<std::function<void(Scores&)>> epoch_callbacks_;
  bool stop_requested_ = false;
};

}  // namespace spool
