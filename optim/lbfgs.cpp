#include <cmath>
#include <spool/nn/internal/load.hpp>
#include <spool/ops/internal/support.hpp>
#include <spool/optim/internal/line_search.hpp>
#include <spool/optim/lbfgs.hpp>

namespace spool::optim {
namespace {

double dot_of(const Tensor& a, const Tensor& b) { return sum(a * b).item<double>(); }

double largest_of(const Tensor& x) { return max(abs(x)).item<double>(); }

// The loss as a function of one float64 vector, which holds all parameters end to end.
class Objective {
 public:
  Objective(Optimizer& optimizer, const std::function<Tensor()>& closure)
      : optimizer_(optimizer), parameters_(optimizer.parameters()), closure_(closure) {}

  Tensor position() const {
    return gather([](const Tensor& parameter) { return parameter; });
  }

  void move_to(const Tensor& position) const {
    int64_t start = 0;
    for (const Tensor& parameter : parameters_) {
      const Tensor part = slice(position, 0, start, start + parameter.numel());
      if (parameter.requires_grad()) copy(parameter, reshape(part, parameter.shape()));
      start += parameter.numel();
    }
  }

  Trial evaluate() {
    optimizer_.zero_grad();
    const Tensor loss = [&] {
      const GradMode recorded(true);
      return closure_();
    }();
    if (evaluations++ == 0) first_loss = loss;
    const Tensor grad = gather([](const Tensor& parameter) {
      return parameter.grad().defined() ? parameter.grad() : zeros_like(parameter);
    });
    return {.loss = loss.item<double>(), .grad = grad};
  }

  int64_t evaluations = 0;
  Tensor first_loss;

 private:
  Tensor gather(FunctionRef<Tensor(const Tensor&)> part_of) const {
    std::vector<Tensor> parts;
    parts.reserve(parameters_.size());
    for (const Tensor& parameter : parameters_) {
      parts.push_back(cast(flatten(part_of(parameter)), DType::Float64));
    }
    return concat(parts);
  }

  Optimizer& optimizer_;
  std::vector<Tensor> parameters_;
  const std::function<Tensor()>& closure_;
};

}  // namespace

void LBFGSOptions::list(Settings& settings) {
  settings.add("lr", lr, kNotNegative);
  settings.add("max_iter", max_iter, kPositive);
  settings.add("max_eval", max_eval, kNotNegative);
  settings.add("tolerance_grad", tolerance_grad, kNotNegative);
  settings.add("tolerance_change", tolerance_change, kNotNegative);
  settings.add("history_size", history_size, kPositive);
  settings.add("line_search_fn", line_search_fn, {0, 1, "one of LineSearch"});
}

void LBFGSOptions::check_group(int64_t group, const std::vector<Tensor>& /*params*/) {
  check(group == 0, "LBFGS: all parameters must be in one group");
}

void LBFGS::update(std::span<const Due> /*due*/) {
  fail("LBFGS: step() needs a closure that computes the loss, calls backward() and returns it");
}

// Completes the last step's secant with the `grad` at its end.
void LBFGS::remember(const Tensor& grad) {
  if (!memory_.last_step.defined()) return;
  const Tensor change = grad - memory_.last_grad;
  const double curvature = dot_of(change, memory_.last_step);
  // One that curves downwards would turn later directions uphill.
  if (curvature > 1e-10) memory_.secants.push_back({memory_.last_step, change, curvature});
  while (std::ssize(memory_.secants) > options().history_size) {
    memory_.secants.erase(memory_.secants.begin());
  }
}

// The two-loop recursion: minus the estimated inverse Hessian, times `grad`.
Tensor LBFGS::direction_from(const Tensor& grad) const {
  const std::vector<Secant>& secants = memory_.secants;
  Tensor direction = -grad;
  if (secants.empty()) return direction;
  std::vector<double> shares(secants.size());
  for (std::size_t i = secants.size(); i-- > 0;) {
    shares[i] = dot_of(secants[i].step, direction) / secants[i].curvature;
    direction -= shares[i] * secants[i].change;
  }
  direction *= secants.back().curvature / dot_of(secants.back().change, secants.back().change);
  for (std::size_t i = 0; i < secants.size(); ++i) {
    const double share = dot_of(secants[i].change, direction) / secants[i].curvature;
    direction += (shares[i] - share) * secants[i].step;
  }
  return direction;
}

Tensor LBFGS::step(const std::function<Tensor()>& closure) {
  const NoGrad unrecorded;
  const LBFGSOptions& o = options();
  const int64_t max_eval = o.max_eval > 0 ? o.max_eval : o.max_iter + o.max_iter / 4;
  Objective objective(*this, closure);
  Trial here = objective.evaluate();

  for (int64_t i = 1; i <= o.max_iter && !(largest_of(here.grad) <= o.tolerance_grad); ++i) {
    // With no curvature known yet, the size of the gradient says nothing about how far to go.
    const bool is_first = !memory_.last_step.defined();
    const double distance =
        o.lr * (is_first ? std::min(1.0, 1 / sum(abs(here.grad)).item<double>()) : 1);
    remember(here.grad);
    memory_.last_grad = here.grad;
    memory_.last_step = zeros_like(here.grad);
    const Tensor direction = direction_from(here.grad);
    const Trial origin{0, here.loss, dot_of(here.grad, direction), here.grad};
    if (origin.slope > -o.tolerance_change) break;

    const Tensor start = objective.position();
    const auto try_at = [&](double along) {
      objective.move_to(start + along * direction);
      const Trial trial = objective.evaluate();
      return Trial{along, trial.loss, dot_of(trial.grad, direction), trial.grad};
    };
    if (o.line_search_fn == LineSearch::StrongWolfe) {
      here = strong_wolfe_search(origin, distance, max_eval - objective.evaluations,
                                 o.tolerance_change / largest_of(direction), try_at);
    } else if (i < o.max_iter) {
      here = try_at(distance);
    } else {
      here.distance = distance;  // The next step() begins by evaluating it.
    }
    memory_.last_step = here.distance * direction;
    objective.move_to(start + memory_.last_step);

    if (objective.evaluations >= max_eval || largest_of(memory_.last_step) <= o.tolerance_change ||
        std::abs(here.loss - origin.loss) < o.tolerance_change) {
      break;
    }
  }
  return objective.first_loss;
}

StateDict LBFGS::named(const Memory& memory) {
  if (!memory.last_step.defined()) return {};
  StateDict state{{"memory.last_step", memory.last_step}, {"memory.last_grad", memory.last_grad}};
  for (std::size_t i = 0; i < memory.secants.size(); ++i) {
    state.emplace(format_message("memory.{}.step", i), memory.secants[i].step);
    state.emplace(format_message("memory.{}.change", i), memory.secants[i].change);
  }
  return state;
}

StateDict LBFGS::state_dict() const {
  StateDict state = Optimizer::state_dict();
  state.merge(named(memory_));
  return state;
}

void LBFGS::load_state_dict(const StateDict& state) {
  StateDict remembered;
  StateDict rest;
  for (const auto& entry : state) {
    (entry.first.starts_with("memory.") ? remembered : rest).insert(entry);
  }
  int64_t size = 0;
  for (const Tensor& parameter : parameters()) size += parameter.numel();
  const auto vector = [size] { return empty({size}, DType::Float64); };

  Memory memory;
  if (!remembered.empty()) memory = {{}, vector(), vector()};
  while (remembered.contains(format_message("memory.{}.step", memory.secants.size()))) {
    memory.secants.push_back({vector(), vector()});
  }
  nn::detail::load(name(), named(memory), remembered);
  for (Secant& secant : memory.secants) secant.curvature = dot_of(secant.change, secant.step);
  Optimizer::load_state_dict(rest);
  memory_ = std::move(memory);
}

}  // namespace spool::optim
