// Every optimizer and schedule follows 50 steps of PyTorch, also when it is saved and restored on
// the way. make_expected.py has the other side of each case.

#include <cmath>
#include <map>
#include <memory>
#include <spool/optim/optim.hpp>
#include <support/checks.hpp>

namespace spool::test {
namespace {

using namespace optim;

constexpr int kSteps = 50;

const std::vector<double>& expected(const std::string& name) {
  static const std::map<std::string, std::vector<double>> kResults = {
#include "expected.inc"
  };
  return kResults.at(name);
}

Tensor wave(int start, const Shape& shape, DType dtype = DType::Float64) {
  std::vector<double> values(shape.product());
  for (double& value : values) value = std::sin(start++);
  return cast(tensor(values, shape), dtype);
}

using Params = std::vector<Tensor>;
using MakeOptimizer = std::function<std::unique_ptr<Optimizer>(const Params&)>;

struct OptimizerCase {
  std::string name;
  MakeOptimizer make;
  MakeOptimizer make_blank;  ///< With default options, which a load must replace.
};

template <class O>
OptimizerCase with(std::string name,
                   std::remove_cvref_t<decltype(std::declval<O>().options())> options = {}) {
  return {std::move(name), [=](const Params& p) { return std::make_unique<O>(p, options); },
          [](const Params& p) { return std::make_unique<O>(p); }};
}

std::unique_ptr<Optimizer> two_groups(const Params& p) {
  return std::make_unique<SGD>(
      SGD({{{p[0]}, {.lr = 0.1, .momentum = 0.5}}, {{p[1]}, {.lr = 0.02}}}));
}

std::vector<OptimizerCase> optimizer_cases() {
  return {
      with<SGD>("sgd"),
      with<SGD>("sgd damped", {.lr = 0.05, .momentum = 0.9, .dampening = 0.3, .weight_decay = 0.1}),
      with<SGD>("sgd nesterov", {.lr = 0.01, .momentum = 0.8, .nesterov = true, .maximize = true}),
      {"sgd groups", two_groups, two_groups},
      with<Adam>("adam"),
      with<Adam>("amsgrad", {0.05, {0.8, 0.9}, 1e-3, 0.1, true}),
      with<AdamW>("adamw"),
      with<AdamW>("adamw amsgrad", {0.02, {0.8, 0.9}, 1e-3, 0.5, true, true}),
      with<AdaBound>("adabound"),
      with<AdaBound>(
          "amsbound",
          {.lr = 0.05, .final_lr = 0.2, .gamma = 0.05, .weight_decay = 0.1, .amsbound = true}),
      with<Adagrad>("adagrad"),
      with<Adagrad>("adagrad decayed", {0.1, 0.05, 0.1, 0.3, 1e-3}),
      with<Adadelta>("adadelta"),
      with<Adadelta>("adadelta decayed", {0.5, 0.7, 1e-3, 0.1}),
      with<RMSprop>("rmsprop"),
      with<RMSprop>("rmsprop centered", {0.01, 0.9, 1e-3, 0.1, 0.5, true}),
      with<Lion>("lion"),
      with<Lion>("lion decayed", {0.01, {0.7, 0.9}, 0.5}),
      with<Muon>("muon"),
      with<Muon>("muon plain", {.lr = 0.02,
                                .weight_decay = 0.3,
                                .momentum = 0.8,
                                .nesterov = false,
                                .adjust_lr_fn = AdjustLR::MatchRmsAdamW}),
  };
}

// Runs `step`, and moves to a restored optimizer before step `resume_at`.
void run(const OptimizerCase& each, const Params& params, int steps, int resume_at,
         const std::function<Tensor(int)>& loss_at) {
  std::unique_ptr<Optimizer> optimizer = each.make(params);
  for (int step = 0; step < steps; ++step) {
    if (step == resume_at) {
      const StateDict state = optimizer->state_dict();
      optimizer = each.make_blank(params);
      optimizer->load_state_dict(state);
      optimizer->load_state_dict(state);
    }
    optimizer->step([&] {
      optimizer->zero_grad();
      Tensor loss = loss_at(step);
      loss.backward();
      return loss;
    });
  }
}

Tensor fit(const OptimizerCase& each, DType dtype, int resume_at = -1) {
  const Tensor a = wave(1, {3, 2}, dtype).set_requires_grad();
  const Tensor b = wave(8, {2, 3}, dtype).set_requires_grad();
  run(each, {a, b}, kSteps, resume_at, [&](int step) {
    const Tensor error = tanh(matmul(a, b)) - wave(step, {3, 3}, dtype);
    return mean(error * error);
  });
  return concat({flatten(a), flatten(b)});
}

TEST_CASE("optimizers follow PyTorch") {
  for (const OptimizerCase& each : optimizer_cases()) {
    CAPTURE(each.name);
    for_each_simd_target([&] {
      check_values(fit(each, DType::Float64), expected(each.name), 1e-10);
      check_values(fit(each, DType::Float32), expected(each.name), 1e-4);
    });
    for (const int resume_at : {0, 20}) {
      CHECK(identical(fit(each, DType::Float32, resume_at), fit(each, DType::Float32)));
    }
  }
}

// Where L-BFGS ends, and then how often it evaluated the loss.
Tensor rosenbrock(const OptimizerCase& each, int steps, int resume_at = -1) {
  const Tensor first = wave(3, {5}).set_requires_grad();
  const Tensor rest = wave(8, {7}).set_requires_grad();
  double evaluations = 0;
  run(each, {first, rest}, steps, resume_at, [&](int /*step*/) {
    ++evaluations;
    const Tensor x = concat({first, rest});
    const Tensor head = slice(x, 0, 0, -1);
    const Tensor gap = slice(x, 0, 1) - head * head;
    return sum(100 * gap * gap + (1 - head) * (1 - head));
  });
  return concat({first, rest, tensor({evaluations})});
}

TEST_CASE("L-BFGS follows PyTorch") {
  constexpr LineSearch kWolfe = LineSearch::StrongWolfe;
  for (const OptimizerCase& each : {
           with<LBFGS>("lbfgs", {.lr = 0.1, .max_iter = 2, .max_eval = 9, .history_size = 5}),
           with<LBFGS>("lbfgs wolfe",
                       {.max_iter = 1, .max_eval = 9, .history_size = 5, .line_search_fn = kWolfe}),
           with<LBFGS>("lbfgs wolfe short",
                       {.lr = 0.001, .max_iter = 1, .max_eval = 9, .line_search_fn = kWolfe}),
           with<LBFGS>("lbfgs wolfe long",
                       {.lr = 300, .max_iter = 1, .max_eval = 9, .line_search_fn = kWolfe}),
       }) {
    CAPTURE(each.name);
    const Tensor result = rosenbrock(each, kSteps);
    check_values(result, expected(each.name), 1e-7);
    CHECK(identical(rosenbrock(each, kSteps, 20), result));
  }
  check_values(rosenbrock(with<LBFGS>("", {.line_search_fn = kWolfe}), 2),
               expected("lbfgs defaults"), 1e-7);
}

using MakeSchedule = std::function<std::unique_ptr<LRScheduler>(Optimizer&)>;

template <class S, class... Args>
MakeSchedule schedule(const Args&... args) {
  return [=](Optimizer& optimizer) { return std::make_unique<S>(optimizer, args...); };
}

void check_schedule(const std::string& name, const MakeSchedule& make) {
  CAPTURE(name);
  SGD sgd({zeros({1})}, {.lr = 0.1});
  std::unique_ptr<LRScheduler> scheduler = make(sgd);
  std::vector<double> rates;
  std::vector<double> momenta;
  for (int step = 0; step < kSteps; ++step) {
    if (step % 7 == 6) {
      const StateDict state = scheduler->state_dict();
      sgd = SGD({zeros({1})}, {.lr = 123});
      scheduler = make(sgd);
      scheduler->load_state_dict(state);
    }
    rates.push_back(sgd.lr());
    momenta.push_back(sgd.options().momentum);
    if (auto* plateau = dynamic_cast<ReduceLROnPlateau*>(scheduler.get())) {
      plateau->step(2 + std::sin(0.7 * step) - 0.02 * step);
    } else {
      scheduler->step();
    }
  }
  check_values(tensor(rates), expected(name), 1e-12);
  if (momenta[0] != 0) check_values(tensor(momenta), expected(name + " momentum"), 1e-12);
}

TEST_CASE("schedules follow PyTorch") {
  check_schedule("step", schedule<StepLR>(12));
  check_schedule("multi step", schedule<MultiStepLR>(std::vector<int64_t>{30, 5, 30}, 0.5));
  check_schedule("exponential", schedule<ExponentialLR>(0.9));
  check_schedule("linear", schedule<LinearLR>());
  check_schedule("linear to zero", schedule<LinearLR>(LinearLROptions{0.9, 0, 40}));
  check_schedule("cosine", schedule<CosineAnnealingLR>(30, 0.01));
  check_schedule("warmup cosine", schedule<WarmupCosineLR>(7, 40, 0.01));
  check_schedule("lambda", schedule<LambdaLR>(
                               [](int64_t step) { return 1 / (2 + static_cast<double>(step)); }));
  check_schedule("one cycle", schedule<OneCycleLR>(0.5, kSteps));
  check_schedule("three phases",
                 schedule<OneCycleLR>(0.5, kSteps,
                                      OneCycleOptions{.pct_start = 0.25,
                                                      .anneal_strategy = Anneal::Linear,
                                                      .div_factor = 10,
                                                      .three_phase = true}));
  check_schedule("plateau",
                 schedule<ReduceLROnPlateau>(PlateauOptions{.patience = 2, .threshold = 0.1}));
  check_schedule("plateau max", schedule<ReduceLROnPlateau>(PlateauOptions{
                                    Mode::Max, 0.5, 1, 0.05, ThresholdMode::Abs, 3, 0.002}));
}

TEST_CASE("two schedules on one optimizer combine as in PyTorch") {
  SGD sgd({zeros({1})}, {.lr = 0.1});
  LinearLR warmup(sgd);
  ExponentialLR decay(sgd, 0.9);
  for (const double rate : expected("chained")) {
    check_values(tensor(decay.get_last_lr()), {rate}, 1e-12);
    warmup.step();
    decay.step();
  }
}

}  // namespace
}  // namespace spool::test
