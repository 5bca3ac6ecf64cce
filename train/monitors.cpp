#include <spool/core/internal/check.hpp>
#include <spool/nn/internal/load.hpp>
#include <spool/train/internal/states.hpp>
#include <spool/train/monitors.hpp>

namespace spool {

EarlyStopping::EarlyStopping(int64_t patience, const EarlyStoppingOptions& options)
    : patience_(patience),
      options_(options),
      best_(options.mode == optim::Mode::Min ? optim::Range().highest : optim::Range().lowest) {
  check(patience > 0, "EarlyStopping: the patience is {}, but must be at least 1", patience);
  check(options.min_delta >= 0, "EarlyStopping: min_delta is {}, but must be at least 0",
        options.min_delta);
}

bool EarlyStopping::step(double score) {
  ++steps_;
  const double gain = options_.mode == optim::Mode::Min ? best_ - score : score - best_;
  if (gain > options_.min_delta) {
    best_ = score;
    best_step_ = steps_;
  }
  return steps_ - best_step_ >= patience_;
}

optim::Settings EarlyStopping::counters() {
  optim::Settings counters("EarlyStopping");
  counters.add("best", best_);
  counters.add("best_step", best_step_, optim::kNotNegative);
  counters.add("steps", steps_, optim::kNotNegative);
  return counters;
}

StateDict EarlyStopping::state_dict() const {
  return const_cast<EarlyStopping&>(*this).counters().values();
}

void EarlyStopping::load_state_dict(const StateDict& state) {
  counters().load(state, [&] { nn::detail::load("EarlyStopping", counters().values(), state); });
}

BestModel::BestModel(nn::Module& model, optim::Mode mode)
    : model_(&model), record_(1, {.mode = mode}) {}

void BestModel::step(double score) {
  record_.step(score);
  if (record_.improved()) copy_ = snapshot(model_->state_dict());
}

void BestModel::restore() const {
  check(best_step() > 0, "BestModel: there has been no score to choose a model by");
  model_->load_state_dict(copy_);
}

StateDict BestModel::state_dict() const {
  StateDict state;
  add_part(state, "record", record_.state_dict());
  add_part(state, "model", copy_);
  return state;
}

StateDict BestModel::in_place_state() const {
  StateDict copy = copy_;
  for (const auto& [name, x] : model_->state_dict()) {
    copy.emplace(name, nn::detail::stand_in(x.shape(), x.dtype()));
  }
  StateDict state;
  add_part(state, "model", copy);
  return state;
}

void BestModel::load_state_dict(const StateDict& state) {
  EarlyStopping record = record_;
  record.load_state_dict(part_of(state, "record"));
  const StateDict given = part_of(state, "model");
  StateDict copy;
  if (record.best_step() > 0) {
    copy = copy_.empty() ? snapshot(model_->state_dict()) : snapshot(copy_, given);
  }
  nn::detail::load("BestModel", copy, given);
  record_ = record;
  copy_ = std::move(copy);
}

}  // namespace spool
