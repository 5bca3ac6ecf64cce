#include <cmath>
#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/map.hpp>
#include <spool/nn/internal/load.hpp>
#include <spool/optim/optimizer.hpp>
#include <unordered_map>

namespace spool::optim {
namespace {

std::string state_key(std::size_t slot, std::string_view name) {
  return format_message("state.{}.{}", slot, name);
}

}  // namespace

void Optimizer::add_group(const std::vector<Tensor>& parameters, double lr) {
  const int64_t group = group_count();
  std::unordered_map<const TensorImpl*, int64_t> group_of;
  for (const Slot& slot : slots_) group_of.emplace(&slot.parameter.impl(), slot.group);

  std::vector<Slot> added;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Tensor& parameter = parameters[i];
    check(parameter.defined(), "{}: parameter {} is undefined", name_, i);
    check(is_floating(parameter.dtype()), "{}: parameter {} is {}, not real floating-point", name_,
          i, parameter.dtype());
    check(parameter.is_leaf(),
          "{}: parameter {} is the result of an op, and only leaves collect gradients", name_, i);
    check(!parameter.array().is_broadcast(),
          "{}: parameter {} is a broadcast view, whose elements repeat; clone() it", name_, i);
    const auto [entry, is_new] = group_of.emplace(&parameter.impl(), group);
    check(entry->second == group, "{}: parameter {} of group {} is already in group {}", name_, i,
          group, entry->second);
    if (is_new) added.push_back({parameter, group});
  }
  for (Slot& slot : added) {
    slot.parameter.impl().has_trainer = true;
    slots_.push_back(std::move(slot));
  }
  initial_lrs_.push_back(lr);
}

void Optimizer::check_has_parameters() const {
  check(!slots_.empty(),
        "{}: there are no parameters. A module has only those that it registered, with child() or "
        "parameter()",
        name_);
}

int64_t Optimizer::checked_group(int64_t group) const {
  check(group >= 0 && group < group_count(), "{}: there is no group {}, only {} in all", name_,
        group, group_count());
  return group;
}

std::vector<Tensor> Optimizer::parameters() const {
  std::vector<Tensor> parameters;
  parameters.reserve(slots_.size());
  for (const Slot& slot : slots_) parameters.push_back(slot.parameter);
  return parameters;
}

double Optimizer::lr(int64_t group) const {
  return *const_cast<Optimizer&>(*this).dials(checked_group(group)).lr;
}

void Optimizer::set_lr(double lr, std::optional<int64_t> group) {
  check(lr >= 0 && std::isfinite(lr), "{}: lr is {}, but must be {}", name_, lr,
        kNotNegative.in_words);
  if (group) {
    *dials(checked_group(*group)).lr = lr;
    if (*group < std::ssize(unscheduled_lrs_)) unscheduled_lrs_[*group] = lr;
  } else {
    unscheduled_lrs_.clear();
    for (int64_t each = 0; each < group_count(); ++each) *dials(each).lr = lr;
  }
}

void Optimizer::zero_grad() {
  for (const Slot& slot : slots_) slot.parameter.set_grad({});
}

// State is made on first use, so frozen parameters cost nothing, and follows a change of dtype.
void Optimizer::prepare_state(Slot& slot, const StateNames& names) {
  const Array& parameter = slot.parameter.array();
  const DType dtype = kernels::compute_type(parameter.dtype());
  for (std::size_t k = 0; k < names.size(); ++k) {
    Tensor& state = slot.state[k];
    if (names[k].empty()) {
      state = Tensor();
    } else if (!state.defined() || state.dtype() != dtype) {
      const Array fresh = Array::empty_like(parameter, dtype);
      state.defined() ? kernels::copy(fresh, state.array()) : kernels::fill(fresh, 0);
      state = Tensor(fresh);
    }
  }
}

void Optimizer::step() {
  due_.clear();
  for (Slot& slot : slots_) {
    Tensor grad = slot.parameter.grad();
    if (!grad.defined()) continue;
    prepare_state(slot, state_names(slot.group));
    due_.push_back({slot, std::move(grad)});
  }
  const NoGrad unrecorded;
  update(due_);
  for (const auto& [slot, grad] : due_) slot.steps = counts_steps(slot.group) ? slot.steps + 1 : 0;
  due_.clear();
}

Tensor Optimizer::step(const std::function<Tensor()>& closure) {
  const GradMode recorded(true);
  Tensor loss = closure();
  step();
  return loss;
}

Settings Optimizer::settings() {
  Settings settings(name_);
  for (int64_t group = 0; group < group_count(); ++group) {
    // With the name in it, the state of Adam does not pass for that of AdamW.
    settings.set_prefix(format_message("{}.param_groups.{}.", name_, group));
    list_options(group, settings);
    settings.add("initial_lr", initial_lrs_[group], kNotNegative);
  }
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    settings.set_prefix(format_message("state.{}.", i));
    settings.add("step", slots_[i].steps, kNotNegative);
  }
  return settings;
}

// Which tensors there are follows from the settings alone, so a load knows what to expect.
void Optimizer::add_state(std::vector<Slot>& slots, StateDict& state) const {
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].steps == 0) continue;
    const StateNames names = state_names(slots[i].group);
    prepare_state(slots[i], names);
    for (std::size_t k = 0; k < names.size(); ++k) {
      if (names[k].empty()) continue;
      state.emplace(state_key(i, names[k]), slots[i].state[k]);
    }
  }
}

StateDict Optimizer::state_dict() const {
  StateDict state = const_cast<Optimizer&>(*this).settings().values();
  std::vector<Slot> slots = slots_;
  add_state(slots, state);
  return state;
}

StateDict Optimizer::in_place_state() const {
  StateDict state;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const auto& [parameter, group, steps, own] = slots_[i];
    const StateNames names = state_names(group);
    for (std::size_t k = 0; k < names.size(); ++k) {
      if (names[k].empty()) continue;
      state[state_key(i, names[k])] =
          own[k].defined() ? own[k] : nn::detail::stand_in(parameter.shape(), parameter.dtype());
    }
  }
  return state;
}

void Optimizer::load_state_dict(const StateDict& state) {
  settings().load(state, [&] {
    StateDict targets = settings().values();
    std::vector<Slot> slots = slots_;
    for (std::size_t i = 0; i < slots.size(); ++i) {
      const StateNames names = state_names(slots[i].group);
      for (std::size_t k = 0; k < names.size(); ++k) {
        Tensor& own = slots[i].state[k];
        if (!nn::detail::gives_back(state, state_key(i, names[k]), own)) own = Tensor();
      }
    }
    add_state(slots, targets);
    nn::detail::load(name_, targets, state);
    slots_ = std::move(slots);
  });
}

}  // namespace spool::optim
