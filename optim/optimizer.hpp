#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <spool/autograd/state_dict.hpp>
#include <spool/optim/settings.hpp>
#include <vector>

namespace spool::optim {

/// Updates parameters from their gradients. The parameters come in groups, each with its own
/// options. One without a gradient is skipped, and one that is listed twice is updated once.
class Optimizer {
 public:
  Optimizer(Optimizer&&) noexcept = default;
  Optimizer& operator=(Optimizer&&) noexcept = default;
  virtual ~Optimizer() = default;

  /// Drops the gradients. Without this, those of several backward passes add up.
  void zero_grad();
  /// Updates the parameters once.
  void step();
  /// Runs `closure`, which computes the gradients and returns the loss, and then updates the
  /// parameters. Returns the loss.
  virtual Tensor step(const std::function<Tensor()>& closure);

  /// The number of parameter groups.
  int64_t group_count() const { return std::ssize(initial_lrs_); }
  /// The parameters of all groups.
  std::vector<Tensor> parameters() const;

  /// The learning rate of `group`.
  double lr(int64_t group = 0) const;
  /// Sets the learning rate of one `group`, or by default of all.
  void set_lr(double lr, std::optional<int64_t> group = {});

  /// The options, and each parameter's step count and running state, which is shared, not copied.
  virtual StateDict state_dict() const;
  /// Restores all that, from the same kind of optimizer on parameters of the same shapes.
  /// Otherwise throws, and changes nothing.
  virtual void load_state_dict(const StateDict& state);
  /// The running state, which io::load() fills straight from a file: see io::in_place_state().
  StateDict in_place_state() const;

 protected:
  /// The names of the tensors that are kept for each parameter. An empty one is not kept.
  using StateNames = std::array<std::string_view, 3>;

  /// A parameter and what is kept for it.
  struct Slot {
    Tensor parameter;   ///< The model's own, not a copy.
    int64_t group = 0;  ///< Whose options apply to it.
    int64_t steps = 0;  ///< How often it has been updated.
    /// As state_names() says. It starts at zero, is float32 unless the parameter is float64, and
    /// is dense with the parameter's order of axes.
    std::array<Tensor, 3> state = {};
  };
  /// A parameter whose turn it is.
  struct Due {
    Slot& slot;   ///< The parameter and its state, to be updated.
    Tensor grad;  ///< Always defined.
  };

  /// `name` appears in errors and saved states. It must outlive the optimizer, as a literal does.
  explicit Optimizer(std::string_view name) : name_(name) {}

  /// Updates the parameters that have a gradient. Recording is off.
  virtual void update(std::span<const Due> due) = 0;
  /// What to keep for each parameter of `group`; by default nothing.
  virtual StateNames state_names(int64_t /*group*/) const { return {}; }
  /// While this is false, the parameters of `group` stay before their first step.
  virtual bool counts_steps(int64_t /*group*/) const { return true; }

  /// What schedules adjust. `momentum` is null if the optimizer has none.
  struct Dials {
    double* lr;        ///< Points into the group's options.
    double* momentum;  ///< Or the first beta, where there are betas.
  };
  /// The dials of `group`.
  virtual Dials dials(int64_t group) = 0;
  /// Adds the options of `group` to `settings`.
  virtual void list_options(int64_t group, Settings& settings) = 0;

  /// Checks `parameters`, and adds them as the next group.
  void add_group(const std::vector<Tensor>& parameters, double lr);
  /// Throws if all groups are empty.
  void check_has_parameters() const;
  /// `group`, or an error if there is no such group.
  int64_t checked_group(int64_t group) const;
  /// The learning rate that `group` was made with.
  double initial_lr(int64_t group) const { return initial_lrs_[group]; }
  /// What errors and saved states call this optimizer.
  std::string_view name() const { return name_; }

 private:
  friend class LRScheduler;

  Settings settings();
  static void prepare_state(Slot& slot, const StateNames& names);
  void add_state(std::vector<Slot>& slots, StateDict& state) const;

  std::string_view name_;
  std::vector<Slot> slots_;
  std::vector<double> initial_lrs_;
  std::vector<double> unscheduled_lrs_;  // As the first schedule found them, for later ones.
  std::vector<Due> due_;                 // Kept between steps for its memory.
};

/// Parameters with options of their own. Those that are left out have their usual defaults.
template <class Options>
struct ParamGroup {
  std::vector<Tensor> params;  ///< Leaves that no other group has.
  Options options = {};        ///< For this group alone.
};

/// An optimizer whose groups each have an `Options`: a struct with a field `lr`, a constant `kName`
/// and a method `list(Settings&)`. A static `check_group(index, params)` may refuse a group.
template <class Options, class Base = Optimizer>
class WithOptions : public Base {
 public:
  /// One group of parameters.
  explicit WithOptions(const std::vector<Tensor>& params, const Options& options = {})
      : WithOptions(std::vector<ParamGroup<Options>>{{params, options}}) {}
  /// Several: `{{encoder.parameters()}, {head.parameters(), {.lr = 0.1}}}`.
  explicit WithOptions(const std::vector<ParamGroup<Options>>& groups) : Base(Options::kName) {
    for (const auto& group : groups) add_param_group(group.params, group.options);
    this->check_has_parameters();
  }

  /// Adds parameters, which no other group may have.
  void add_param_group(const std::vector<Tensor>& params, Options options = {}) {
    check(options);
    if constexpr (requires { Options::check_group(0, params); }) {
      Options::check_group(this->group_count(), params);
    }
    this->add_group(params, options.lr);
    options_.push_back(options);
  }

  /// The options of `group`.
  const Options& options(int64_t group = 0) const { return options_[this->checked_group(group)]; }
  /// Replaces all options of `group`, once they are checked.
  void set_options(Options options, int64_t group = 0) {
    check(options);
    options_[this->checked_group(group)] = options;
  }

 private:
  static void check(Options& options) {
    Settings settings(Options::kName);
    options.list(settings);
  }

  Optimizer::Dials dials(int64_t group) final {
    Options& options = options_[group];
    if constexpr (requires { options.betas; }) {
      return {&options.lr, &options.betas[0]};
    } else if constexpr (requires { options.momentum; }) {
      return {&options.lr, &options.momentum};
    } else {
      return {&options.lr, nullptr};
    }
  }
  void list_options(int64_t group, Settings& settings) final { options_[group].list(settings); }

  std::vector<Options> options_;
};

}  // namespace spool::optim
