#include <algorithm>
#include <spool/core/internal/check.hpp>
#include <spool/ops/binary.hpp>
#include <spool/optim/clip.hpp>
#include <spool/train/distributed_scores.hpp>
#include <spool/train/internal/accumulation.hpp>
#include <spool/train/internal/outputs.hpp>
#include <spool/train/internal/run.hpp>
#include <spool/train/internal/setup.hpp>
#include <spool/train/trainer.hpp>

namespace spool {

using detail::Output;
using detail::Run;
using detail::Tally;

namespace {

MetricOptions metric_options(const TrainerOptions& options) {
  return {.task = options.task, .top_k = options.top_k, .ignore_index = options.ignore_index};
}

// Computes the gradient of the mean loss over all samples of `batches`.
Tally backward(const StepFunction& step, std::span<const data::Batch> batches, const Run& run) {
  const MetricOptions options = metric_options(run.options);
  detail::Accumulation accumulation(std::ssize(batches));
  Tally tally;
  double loss = 0;
  for (const data::Batch& batch : batches) {
    const StepResult result = detail::weighed_step(step, batch, options);
    if (const double share = accumulation.share_of(*result.weight); share > 0) {
      (share == 1 ? result.loss : result.loss * share).backward();
      loss += share * result.loss.item<double>();
    }
    tally += Tally::of(result.output, batch, options);
  }
  tally.loss_sum = accumulation.finish(run.optimizer, loss) * tally.samples;
  return tally;
}

// An optimizer of something else, such as a learned input, is fine as long as the loss reaches it.
void check_trains(const optim::Optimizer& optimizer, const nn::Module& model) {
  const std::vector<Tensor> own = model.parameters();
  const auto takes_part = [&](const Tensor& parameter) {
    return parameter.grad().defined() ||
           std::ranges::any_of(own, [&](const Tensor& each) { return each.is_same(parameter); });
  };
  check(std::ranges::any_of(optimizer.parameters(), takes_part),
        "Trainer: the optimizer has none of the model's parameters, and the loss depends on none "
        "of those that it has; make it from model.parameters()");
}

void clip(const optim::Optimizer& optimizer, const TrainerOptions& options) {
  if (const auto limit = options.clip_grad_value) {
    optim::clip_grad_value(optimizer.parameters(), *limit);
  }
  if (const auto limit = options.clip_grad_norm) {
    optim::clip_grad_norm(optimizer.parameters(), *limit);
  }
}

// Only called where a checkpoint can be taken.
void pause_if_interrupted(Run& run) {
  if (!run.interrupt_guard || !detail::on_any_rank(InterruptGuard::interrupted())) return;
  run.tell(&Output::interrupted);
  distributed::barrier();
  throw Interrupted(format_message("interrupted after step {}, and saved {} to resume from",
                                   run.step, run.paths.checkpoint.string()));
}

}  // namespace

Trainer::Trainer(nn::Layer& model, optim::Optimizer& optimizer, const TrainerOptions& options)
    : Trainer(model, supervised_step(model, options.loss, metric_options(options)), optimizer,
              options) {}

Trainer::Trainer(nn::Module& model, StepFunction step, optim::Optimizer& optimizer,
                 const TrainerOptions& options)
    : model_(&model),
      step_(std::move(step)),
      optimizer_(&optimizer),
      options_(detail::checked(options)),
      checkpoint_(detail::checkpoint_of(model, optimizer, options)) {}

void Trainer::on_step(std::function<void(const StepInfo&)> callback) {
  step_callbacks_.push_back(std::move(callback));
}

void Trainer::on_epoch(std::function<void(Scores&)> callback) {
  epoch_callbacks_.push_back(std::move(callback));
}

Evaluation Trainer::evaluate(data::DataLoader& loader) const {
  const detail::Sharded share(loader);
  return distributed::all_reduce(spool::evaluate(*model_, step_, loader, metric_options(options_)));
}

History Trainer::fit(data::DataLoader& training, data::DataLoader& validation) {
  return fit(training, &validation);
}

History Trainer::fit(data::DataLoader& training) { return fit(training, nullptr); }

History Trainer::fit(data::DataLoader& training, data::DataLoader* validation) {
  Run run(*model_, *optimizer_, options_, training, validation);
  if (distributed::world_size() > 1) run.team.emplace(run);
  open_outputs(run, checkpoint_);
  if (run.team) run.team->follow_first_rank(checkpoint_);
  stop_requested_ = false;
  if (!model_->is_training()) model_->train();
  try {
    while (!run.is_over()) {
      train_epoch(run);
      finish_epoch(run);
      pause_if_interrupted(run);
    }
  } catch (const Diverged&) {
    run.tell(&Output::diverged);
    throw;
  }
  finish_run(run);
  return std::move(run.epochs);
}

void Trainer::train_epoch(Run& run) {
  run.tell(&Output::epoch_started);
  std::vector<data::Batch> batches;
  for (const data::Batch& batch : run.training) {
    batches.push_back(batch);
    const bool is_last = ++run.batches == run.training.size();
    if (std::ssize(batches) < options_.accumulate && !is_last) continue;
    take_step(run, batches);
    batches.clear();
    stop_requested_ = detail::on_any_rank(stop_requested_);
    if (stop_requested_) break;
    if (is_last) continue;  // The next checkpoint comes after validation.
    run.tell(&Output::between_steps);
    pause_if_interrupted(run);
  }
}

void Trainer::take_step(Run& run, std::span<const data::Batch> batches) {
  // L-BFGS evaluates the batches several times, and the first is the one that counts.
  std::optional<Tally> first;
  optimizer_->step([&] {
    optimizer_->zero_grad();
    const Tally tally = run.team ? run.team->backward(step_, batches, metric_options(options_))
                                 : backward(step_, batches, run);
    if (!first) {
      first = tally;
      run.require_finite("the loss", tally.loss(), run.step + 1);
    }
    if (run.step == 0) check_trains(*optimizer_, *model_);
    clip(*optimizer_, options_);
    return Operand(tally.loss());
  });
  run.count_step(*first);
  if (options_.step_schedule != nullptr) options_.step_schedule->step();
  for (const auto& callback : step_callbacks_) callback({run.epoch + 1, run.step, first->loss()});
  run.tell(&Output::step_done);
}

void Trainer::finish_epoch(Run& run) {
  run.require_finite_weights();
  if (run.validation != nullptr) {
    run.evaluation = evaluate(*run.validation);
    run.require_finite("the validation loss", (*run.evaluation)["loss"], run.step);
  }
  Scores scores = run.epoch_scores();
  for (const auto& callback : epoch_callbacks_) callback(scores);
  run.count_epoch(detail::from_first_rank(scores));

  if (auto* plateau = dynamic_cast<optim::ReduceLROnPlateau*>(options_.epoch_schedule)) {
    plateau->step(run.monitored());
  } else if (options_.epoch_schedule != nullptr) {
    options_.epoch_schedule->step();
  }
  if (run.best) run.best->step(run.monitored());
  const bool has_stalled = run.early_stopping && run.early_stopping->step(run.monitored());
  run.stopped = detail::on_any_rank(has_stalled || stop_requested_);
  run.tell(&Output::epoch_done);
}

void Trainer::finish_run(Run& run) const {
  if (run.best && run.best->best_step() != run.epoch) {
    run.best->restore();
    run.evaluation.reset();
  }
  // The report describes the model that is saved.
  if (!options_.folder.empty() && run.validation != nullptr && !run.evaluation) {
    run.evaluation = evaluate(*run.validation);
  }
  model_->eval();
  run.tell(&Output::finished);
  distributed::barrier();
}

}  // namespace spool
