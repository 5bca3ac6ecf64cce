#include <fmt/ranges.h>

#include <algorithm>
#include <spool/core/internal/check.hpp>
#include <spool/train/internal/fingerprint.hpp>
#include <spool/train/internal/run.hpp>
#include <spool/train/internal/setup.hpp>

namespace spool::detail {
namespace {

// Loading would put the old options back without a word, so a change has to be caught before that.
void add_options(Checkpoint& checkpoint, std::string_view owner, const StateDict& state,
                 std::string_view in_name = "") {
  for (const auto& [name, value] : state) {
    if (!name.contains(in_name)) continue;
    checkpoint.set(format_message("the {}'s {}", owner, name),
                   fmt::to_string(fmt::join(value.to_vector<double>(), " ")));
  }
}

void check_plateau(const TrainerOptions& options) {
  using Plateau = optim::ReduceLROnPlateau;
  check(dynamic_cast<Plateau*>(options.step_schedule) == nullptr,
        "Trainer: ReduceLROnPlateau goes by each epoch's score, so give it as epoch_schedule");
  const auto* plateau = dynamic_cast<Plateau*>(options.epoch_schedule);
  if (plateau == nullptr) return;
  const bool rises = plateau->state_dict().at("ReduceLROnPlateau.mode").item<bool>();
  check(rises == (mode_of(options) == optim::Mode::Max),
        "Trainer: ReduceLROnPlateau has Mode::{}, but the monitor '{}' is better when {}",
        rises ? "Max" : "Min", monitor_of(options, true), rises ? "lower" : "higher");
}

}  // namespace

const TrainerOptions& checked(const TrainerOptions& options) {
  const auto check_positive = [](std::string_view name, double value) {
    check(value > 0, "Trainer: {} is {}, but must be above 0", name, value);
  };
  check_positive("epochs", options.epochs);
  check_positive("top_k", options.top_k);
  check_positive("accumulate", options.accumulate);
  check_positive("clip_grad_norm", options.clip_grad_norm.value_or(1));
  check_positive("clip_grad_value", options.clip_grad_value.value_or(1));
  check_positive("patience", options.patience.value_or(1));
  check_positive("checkpoint_seconds", options.checkpoint_seconds);
  check_positive("checkpoint_steps", options.checkpoint_steps.value_or(1));
  check_positive("log_steps", options.log_steps);
  check(!options.resume || !options.folder.empty(), "Trainer: resuming needs the run's folder");
  check_plateau(options);
  return options;
}

std::string monitor_of(const TrainerOptions& options, bool validates) {
  if (!options.monitor.empty()) return options.monitor;
  return validates ? "val_loss" : "loss";
}

optim::Mode mode_of(const TrainerOptions& options) {
  const bool rises =
      std::ranges::any_of(std::array{"accuracy", "precision", "recall", "f1", "r2"},
                          [&](const char* name) { return options.monitor.ends_with(name); });
  return options.mode.value_or(rises ? optim::Mode::Max : optim::Mode::Min);
}

Checkpoint checkpoint_of(nn::Module& model, optim::Optimizer& optimizer,
                         const TrainerOptions& options) {
  Checkpoint checkpoint(options.settings);
  checkpoint.add("model", model).add("optimizer", optimizer);
  add_options(checkpoint, "optimizer", optimizer.state_dict(), "param_groups.");
  for (const auto& [name, schedule] : {std::pair("step_schedule", options.step_schedule),
                                       {"epoch_schedule", options.epoch_schedule}}) {
    if (schedule == nullptr) continue;
    checkpoint.add(name, *schedule);
    add_options(checkpoint, name, schedule->state_dict());
  }
  const auto set = [&](const std::string& name, const auto& value) {
    checkpoint.set("the Trainer's " + name, fmt::to_string(value));
  };
  set("task", options.task == Task::Classification ? "classification" : "regression");
  set("ignore_index", options.ignore_index);
  set("accumulate", options.accumulate);
  set("monitor", options.monitor);
  set("mode", mode_of(options) == optim::Mode::Min ? "min" : "max");
  if (options.clip_grad_norm) set("clip_grad_norm", *options.clip_grad_norm);
  if (options.clip_grad_value) set("clip_grad_value", *options.clip_grad_value);
  if (options.patience) set("patience", *options.patience);
  return checkpoint;
}

Checkpoint checkpoint_of(Run& run, Checkpoint checkpoint) {
  checkpoint.add("run", run).add("training_loader", run.training);
  checkpoint.set("the training data", fingerprint(run.training.dataset()));
  if (run.validation != nullptr) {
    checkpoint.add("validation_loader", *run.validation);
    checkpoint.set("the validation data", fingerprint(run.validation->dataset()));
  }
  if (run.early_stopping) checkpoint.add("early_stopping", *run.early_stopping);
  if (run.best) checkpoint.add("best", *run.best);
  return checkpoint;
}

}  // namespace spool::detail
