#include <spool/core/internal/check.hpp>
#include <spool/nn/internal/load.hpp>
#include <spool/optim/scheduler.hpp>

namespace spool::optim {

LRScheduler::LRScheduler(std::string_view name, Optimizer& optimizer)
    : name_(name), optimizer_(&optimizer) {
  std::vector<double>& rates = optimizer.unscheduled_lrs_;
  while (std::ssize(rates) < group_count()) rates.push_back(optimizer.lr(std::ssize(rates)));
  base_lrs_ = rates;
}

std::vector<double> LRScheduler::get_last_lr() const {
  std::vector<double> rates(group_count());
  for (int64_t group = 0; group < group_count(); ++group) rates[group] = optimizer_->lr(group);
  return rates;
}

double LRScheduler::base_lr(int64_t group) const { return base_lrs_[group]; }

void LRScheduler::start() {
  Settings options(name_);
  list(options);
  for (int64_t group = 0; group < group_count(); ++group) {
    check(!momentum(group) || optimizer_->dials(group).momentum != nullptr,
          "{}: {} has no momentum to cycle; pass {{.cycle_momentum = false}}", name_,
          optimizer_->name());
  }
  apply();
}

void LRScheduler::step() {
  check(group_count() == std::ssize(base_lrs_),
        "{}: the optimizer has gained a group since this schedule was made; make a new one", name_);
  ++last_epoch_;
  try {
    apply();
  } catch (...) {
    --last_epoch_;
    throw;
  }
}

void LRScheduler::apply() {
  for (int64_t group = 0; group < group_count(); ++group) {
    const Optimizer::Dials dials = optimizer_->dials(group);
    *dials.lr = rate(group, *dials.lr);
    if (const std::optional<double> value = momentum(group)) *dials.momentum = *value;
  }
}

Settings LRScheduler::settings() {
  Settings settings(name_);
  settings.set_prefix(format_message("{}.", name_));
  list(settings);
  settings.add("last_epoch", last_epoch_, kNotNegative);
  settings.add("base_lrs", base_lrs_, kNotNegative);
  for (int64_t group = 0; group < std::ssize(base_lrs_); ++group) {
    const Optimizer::Dials dials = optimizer_->dials(group);
    settings.set_prefix(format_message("param_groups.{}.", group));
    settings.add("lr", *dials.lr, kNotNegative);
    if (!momentum(group)) continue;
    settings.require(dials.momentum != nullptr, "the optimizer has no momentum to cycle");
    settings.add("momentum", *dials.momentum, kBelowOne);
  }
  return settings;
}

StateDict LRScheduler::state_dict() const {
  return const_cast<LRScheduler&>(*this).settings().values();
}

void LRScheduler::load_state_dict(const StateDict& state) {
  settings().load(state, [&] {
    // The loaded options may call for other names.
    const Settings loaded = settings();
    loaded.load(state, [&] { nn::detail::load(name_, settings().values(), state); });
  });
}

}  // namespace spool::optim
