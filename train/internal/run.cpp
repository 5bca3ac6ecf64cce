#include <cmath>
#include <spool/core/internal/check.hpp>
#include <spool/nn/internal/load.hpp>
#include <spool/ops/ops.hpp>
#include <spool/train/internal/run.hpp>
#include <spool/train/internal/setup.hpp>
#include <spool/train/internal/states.hpp>
#include <unordered_set>

namespace spool::detail {
namespace {

// What the optimizer trains besides the model, such as a loss's temperature, by its position.
StateDict parameters_outside(const nn::Module& model, const optim::Optimizer& optimizer) {
  std::unordered_set<const TensorImpl*> inside;
  for (const Tensor& parameter : model.parameters()) inside.insert(&parameter.impl());
  StateDict outside;
  for (const Tensor& parameter : optimizer.parameters()) {
    if (inside.contains(&parameter.impl())) continue;
    outside.emplace(std::to_string(outside.size()), parameter);
  }
  return outside;
}

}  // namespace

Run::Run(nn::Module& model, optim::Optimizer& optimizer, const TrainerOptions& options,
         data::DataLoader& training, data::DataLoader* validation)
    : model(model),
      optimizer(optimizer),
      options(options),
      training(training),
      validation(validation),
      monitor(monitor_of(options, validation != nullptr)),
      paths{options.folder} {
  check(training.size() > 0, "Trainer: the training loader has no batches");
  check(validation == nullptr || validation->size() > 0,
        "Trainer: the validation loader has no batches");
  check(validation != &training, "Trainer: validation needs a loader of its own");
  check(validation != nullptr || !monitor.starts_with("val_"),
        "Trainer: the monitor '{}' needs a validation loader", monitor);
  const optim::Mode mode = mode_of(options);
  if (options.patience) early_stopping.emplace(*options.patience, EarlyStoppingOptions{mode});
  if (options.keep_best) best.emplace(model, mode);
}

double Run::seconds() const {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  return earlier_seconds_ + elapsed.count();
}

void Run::count_step(const Tally& tally) {
  ++step;
  lr = optimizer.lr();
  last_step = tally;
  this_epoch += tally;
  since_logged += tally;
  if (step % options.log_steps != 0) return;
  Scores row = std::exchange(since_logged, {}).scores();
  row.insert({{"step", step}, {"lr", lr}});
  steps.add(row);
}

Scores Run::epoch_scores() const {
  Scores row = this_epoch.scores();
  row.insert({{"epoch", epoch + 1}, {"step", step}, {"lr", lr}, {"seconds", seconds()}});
  if (!evaluation) return row;
  for (const auto& [name, value] : evaluation->metrics.scores()) row["val_" + name] = value;
  return row;
}

void Run::count_epoch(const Scores& scores) {
  epochs.add(scores);
  ++epoch;
  batches = 0;
  this_epoch = {};
}

void Run::require_finite(std::string_view what, double value, int64_t at_step) const {
  if (std::isfinite(value)) return;
  const bool has_checkpoint = !options.folder.empty() && std::filesystem::exists(paths.checkpoint);
  throw Diverged(format_message(
      "training diverged: {} is {} at step {}. Try a lower learning rate or gradient clipping, and "
      "look for NaN in the data{}",
      what, std::isnan(value) ? "NaN" : "infinite", at_step,
      has_checkpoint ? ". The last good checkpoint is " + paths.checkpoint.string() : ""));
}

// A step whose loss was finite may still have had gradients that were not. A buffer may hold
// infinities on purpose, as a mask does.
void Run::require_finite_weights() const {
  const NoGrad unrecorded;
  for (const auto& [name, value] : model.named_parameters()) {
    if (value.numel() == 0) continue;
    const Tensor reals = is_floating(value.dtype()) ? value : abs(value);
    for (const Tensor& end : {min(reals), max(reals)})
      require_finite(name, end.item<double>(), step);
  }
  for (const auto& [name, value] : model.named_buffers()) {
    if (is_floating(value.dtype()) && any(isnan(value)).item<bool>()) {
      require_finite(name, NAN, step);
    }
  }
}

optim::Settings Run::counters() {
  optim::Settings counters("Trainer");
  counters.add("epoch", epoch, optim::kNotNegative);
  counters.add("step", step, optim::kNotNegative);
  counters.add("batches", batches, optim::kNotNegative);
  counters.add("stopped", stopped);
  counters.add("seconds", earlier_seconds_);
  for (const auto& [prefix, tally] : {std::pair("epoch_", &this_epoch), {"log_", &since_logged}}) {
    counters.set_prefix(prefix);
    counters.add("samples", tally->samples);
    counters.add("loss_sum", tally->loss_sum);
    counters.add("labels", tally->labels);
    counters.add("right", tally->right);
  }
  return counters;
}

StateDict Run::state_dict() const {
  StateDict values = const_cast<Run&>(*this).counters().values();
  values["seconds"] = tensor({seconds()}, {});
  StateDict state;
  add_part(state, "counters", values);
  add_part(state, "epochs", epochs.state_dict());
  add_part(state, "steps", steps.state_dict());
  add_part(state, "parameters", parameters_outside(model, optimizer));
  return state;
}

void Run::load_state_dict(const StateDict& state) {
  const StateDict saved = part_of(state, "counters");
  counters().load(saved, [&] {
    nn::detail::load("Trainer", counters().values(), saved);
    check(epoch + (batches > 0 ? 1 : 0) <= options.epochs,
          "it has come further than the {} epochs that are asked for", options.epochs);
    nn::detail::load("Trainer", parameters_outside(model, optimizer), part_of(state, "parameters"));
    epochs.load_state_dict(part_of(state, "epochs"));
    steps.load_state_dict(part_of(state, "steps"));
  });
}

}  // namespace spool::detail
