#include <cmath>
#include <limits>
#include <spool/nn/nn.hpp>
#include <spool/optim/optim.hpp>
#include <support/checks.hpp>

namespace spool::test {
namespace {

using namespace optim;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Tensor with_grad(const Tensor& parameter, const Tensor& grad) {
  parameter.set_requires_grad().set_grad(grad);
  return parameter;
}

// Three Adam steps on the loss sum(p^2 / 2), whose gradient is p.
void descend(const std::vector<Tensor>& params) {
  Adam adam(params, {.lr = 0.1});
  for (int step = 0; step < 3; ++step) {
    for (const Tensor& parameter : params) with_grad(parameter, clone(detach(parameter)));
    adam.step();
  }
}

// The same from the paper's formula.
Tensor descended(const Tensor& start) {
  Tensor p = cast(start, DType::Float64);
  Tensor mean = zeros_like(p);
  Tensor square = zeros_like(p);
  for (int t = 1; t <= 3; ++t) {
    mean = 0.9 * mean + 0.1 * p;
    square = 0.999 * square + 0.001 * p * p;
    p = p - 0.1 * mean / (1 - std::pow(0.9, t)) / (sqrt(square / (1 - std::pow(0.999, t))) + 1e-8);
  }
  return p;
}

TEST_CASE("one pass updates parameters of all sizes, the same on any number of threads") {
  manual_seed(0);
  std::vector<Tensor> starts;
  for (const int64_t size : {0, 1, 4095, 0, 17, 30001, 3, 4096, 0}) {
    starts.push_back(randn({size}, {.dtype = size == 17 ? DType::Float64 : DType::Float32}));
  }
  Tensor on_one_thread;
  for (const int threads : {1, 2, 3}) {
    std::vector<Tensor> params = starts;
    for (Tensor& parameter : params) parameter = clone(parameter);
    with_threads(threads, [&] { descend(params); });
    if (threads == 1) on_one_thread = concat(params);
    CHECK(identical(concat(params), on_one_thread));
  }
  check_close(on_one_thread, descended(concat(starts)));
}

TEST_CASE("parameters may have any layout, and 16 bits") {
  manual_seed(0);
  const Tensor wide = randn({4, 6}) + 5;
  const Tensor before = clone(wide);
  const Tensor permuted = permute(randn({2, 3, 4}), {2, 0, 1});
  const Tensor with_gaps = transpose(slice(wide, 1, 0, {}, 2));
  const Tensor half = cast(randn({5}) + 5, DType::Float16);
  const std::vector<Tensor> expected{descended(permuted), descended(with_gaps), descended(half)};
  descend({permuted, with_gaps, half});
  check_close(permuted, expected[0]);
  check_close(with_gaps, expected[1]);
  check_close(half, expected[2], 2e-3);
  CHECK(identical(slice(wide, 1, 1, {}, 2), slice(before, 1, 1, {}, 2)));
}

TEST_CASE("a parameter without a gradient is skipped, and keeps its own step count") {
  const Tensor early = with_grad(zeros({1}), ones({1}));
  const Tensor late = zeros({1}).set_requires_grad();
  Adam adam({early, late}, {.lr = 1});
  adam.step();
  CHECK_FALSE(adam.state_dict().contains("state.1.exp_avg"));
  late.set_grad(ones({1}));
  adam.step();
  check_values(concat({early, late}), {-2, -1});
  adam.zero_grad();
  CHECK_FALSE(early.grad().defined());
}

TEST_CASE("the moments of dead units reach zero without passing through denormals") {
  const Tensor weight = with_grad(ones({3}), ones({3}));
  Adam adam({weight}, {.betas = {0.9, 0.9}});
  adam.step();
  weight.set_grad(zeros({3}));
  for (int step = 0; step < 1000; ++step) adam.step();
  for (const char* moment : {"state.0.exp_avg", "state.0.exp_avg_sq"}) {
    CHECK(std::fpclassify(adam.state_dict().at(moment).at<float>(0)) != FP_SUBNORMAL);
  }
  const volatile float smallest = std::numeric_limits<float>::min();
  CHECK(smallest / 2 > 0);  // The caller's floating-point mode is as it was.
}

TEST_CASE("a NaN gradient shows in the parameter") {
  const auto after_step = []<class O>(std::type_identity<O>) {
    Tensor weight = with_grad(ones({2}), tensor<float>({NAN, 0}));
    O({weight}).step();
    return weight;
  };
  check_values(after_step(std::type_identity<Lion>()), {NAN, 1});
  check_values(after_step(std::type_identity<AdaBound>()), {NAN, 1});
  check_values(after_step(std::type_identity<RMSprop>()), {NAN, 1});
}

TEST_CASE("gradients of several batches add up to that of the whole") {
  nn::Linear whole(3, 2);
  nn::Linear parts = nn::clone(whole);
  const Tensor x = randn({6, 3});
  mean(tanh(whole(x))).backward();
  for (const Tensor& part : split(x, 2)) (mean(tanh(parts(part))) / 3).backward();
  SGD({whole.weight, parts.weight}, {.lr = 1}).step();
  check_close(parts.weight, whole.weight);
}

TEST_CASE("groups can be added and changed") {
  const Tensor a = with_grad(zeros({1}), ones({1}));
  const Tensor b = with_grad(zeros({1}), ones({1}));
  SGD sgd({a}, {.lr = 1});
  StepLR schedule(sgd, 1);
  check_error([&] { sgd.add_param_group({b, a}); }, {"SGD", "already in group 0"});
  sgd.add_param_group({b}, {.lr = 2});
  sgd.step();
  sgd.set_lr(10, 1);
  sgd.set_options({.lr = 3, .maximize = true});
  sgd.step();
  check_values(concat({a, b}), {2, -12});
  check_error([&] { sgd.lr(2); }, {"SGD", "no group 2"});
  check_error([&] { schedule.step(); }, {"StepLR", "gained a group"});

  const OneCycleLR cycle(sgd, {25, 50}, 10);
  CHECK(cycle.get_last_lr() == std::vector<double>{1, 2});
}

TEST_CASE("momentum that is turned on later starts undampened, also across a save") {
  const Tensor a = with_grad(zeros({1}), ones({1}));
  const Tensor b = with_grad(tensor({-1.0F}), ones({1}));
  SGD unbroken({a}, {.lr = 1});
  unbroken.step();
  unbroken.set_options({.lr = 1, .momentum = 0.5, .dampening = 0.75});
  SGD resumed({b});
  resumed.load_state_dict(unbroken.state_dict());
  for (const double from_pytorch : {-2.0, -2.75}) {
    unbroken.step();
    resumed.step();
    check_values(concat({a, b}), {from_pytorch, from_pytorch});
  }
}

TEST_CASE("bad options of optimizers and schedules are errors at construction") {
  const Tensor w = ones({2}).set_requires_grad();
  check_error([&] { SGD({w}, {.lr = -1}); }, {"SGD", "lr is -1", "at least 0"});
  check_error([&] { SGD({w}, {.nesterov = true}); }, {"nesterov", "momentum"});
  check_error([&] { Adam({w}, {.lr = NAN}); }, {"Adam", "lr is nan"});
  check_error([&] { AdamW({w}, {.betas = {0.9, 1}}); }, {"AdamW", "beta2 is 1", "below 1"});
  check_error([&] { RMSprop({w}, {.weight_decay = -1}); }, {"RMSprop", "weight_decay"});
  check_error([&] { Muon({w}); }, {"Muon", "[2]", "matrix"});
  check_error([&] { LBFGS({w}).add_param_group({ones({1})}); }, {"LBFGS", "one group"});
  check_error([&] { SGD({w, 2 * w}); }, {"parameter 1", "leaves"});
  check_error([&] { SGD({w, Tensor()}); }, {"parameter 1", "undefined"});
  check_error([&] { SGD({arange(2)}); }, {"parameter 0", "int64"});

  Adagrad optimizer({w}, {.lr = 0.5});
  check_error([&] { optimizer.set_lr(-1); }, {"Adagrad", "lr is -1"});
  check_error([&] { StepLR(optimizer, 0); }, {"StepLR", "step_size is 0"});
  check_error([&] { MultiStepLR(optimizer, {3, -1}); }, {"milestones is -1"});
  check_error([&] { LinearLR(optimizer, {.start_factor = 0}); }, {"start_factor is 0"});
  check_error([&] { WarmupCosineLR(optimizer, 10, 5); }, {"total_steps", "warmup_steps"});
  check_error([&] { ReduceLROnPlateau(optimizer, {.factor = 1}); }, {"factor is 1"});
  check_error([&] { LambdaLR(optimizer, [](int64_t) { return -1; }); }, {"LambdaLR", "-1"});
  check_error([&] { OneCycleLR(optimizer, 1, 10); }, {"Adagrad", "cycle_momentum"});
  CHECK(optimizer.lr() == 0.5);
}

TEST_CASE("a state that does not fit is refused, and changes nothing") {
  const Tensor w = with_grad(ones({2}), ones({2}));
  Adam source({w}, {.lr = 0.5, .amsgrad = true});
  source.step();
  Adam adam({with_grad(ones({3}), ones({3}))});
  adam.step();
  adam.step();
  const StateDict before = adam.state_dict();

  check_error([&] { adam.load_state_dict(source.state_dict()); },
              {"Adam", "state.0.exp_avg is float32 [2]", "state.0.max_exp_avg_sq"});
  check_error([&] { AdamW({w}).load_state_dict(source.state_dict()); }, {"AdamW", "missing"});
  StateDict damaged = before;
  damaged["Adam.param_groups.0.beta1"] = full({}, 2.0);
  check_error([&] { adam.load_state_dict(damaged); }, {"beta1 is 2"});
  for (const auto& [name, value] : adam.state_dict()) CHECK(identical(value, before.at(name)));

  StepLR schedule(adam, 1);
  const StateDict other = ExponentialLR(source, 0.5).state_dict();
  check_error([&] { schedule.load_state_dict(other); }, {"StepLR", "ExponentialLR.gamma"});
  CHECK(adam.lr() == 1e-3);
}

TEST_CASE("L-BFGS needs a closure, and backs away from where the loss is undefined") {
  const Tensor x = full({1}, 5.0).set_requires_grad();
  LBFGS lbfgs({x}, {.lr = 50, .max_iter = 100, .line_search_fn = LineSearch::StrongWolfe});
  check_error([&] { static_cast<Optimizer&>(lbfgs).step(); }, {"LBFGS", "closure"});
  const Tensor first = lbfgs.step([&] {
    Tensor loss = sum(x - 2 * log(x));
    loss.backward();
    return loss;
  });
  check_values(first, {5 - 2 * std::log(5)});
  check_values(x, {2}, 1e-3);
}

TEST_CASE("clipping by norm scales all gradients together") {
  const Tensor a = with_grad(zeros({2}), tensor<float>({3, -4}));
  const Tensor b = with_grad(zeros({1}, DType::Float64), tensor<double>({12}));
  const std::vector<Tensor> params{a, b, a, zeros({1})};
  CHECK(clip_grad_norm(params, 100) == 13);
  CHECK(clip_grad_norm(params, kInfinity, {.norm_type = 1}) == doctest::Approx(19));
  CHECK(clip_grad_norm(params, 100, {.norm_type = kInfinity}) == 12);
  CHECK(clip_grad_norm(params, 6.5) == 13);
  check_values(concat({a.grad(), b.grad()}), {1.5, -2, 6});

  const Tensor large = with_grad(zeros({40000}), full({40000}, 2.0));
  for_each_simd_target([&] { CHECK(clip_grad_norm({large}, 1e9) == 400); });
  a.set_grad(tensor<float>({3e30, 4e30}));
  CHECK(clip_grad_norm({a}, 5) == doctest::Approx(5e30));
  check_values(a.grad(), {3, 4});

  a.set_grad(tensor<float>({NAN, 1}));
  check_error([&] { clip_grad_norm({a}, 1, {.error_if_nonfinite = true}); }, {"nan"});
  check_error([&] { clip_grad_norm({a}, -1); }, {"max_norm is -1"});
  CHECK(clip_grad_norm({}, 1) == 0);
}

TEST_CASE("clipping one gradient leaves another from the same op alone") {
  const Tensor a = zeros({3}).set_requires_grad();
  const Tensor b = zeros({3}).set_requires_grad();
  (a + b).backward(tensor<float>({-5, 0.5, NAN}));
  clip_grad_value({a}, 1);
  check_values(a.grad(), {-1, 0.5, NAN});
  check_values(b.grad(), {-5, 0.5, NAN});
}

TEST_CASE("a weight average follows the model, and resumes") {
  nn::BatchNorm1d model(1);
  WeightAverage moving(model, {.decay = 0.75});
  WeightAverage even(model, {.decay = std::nullopt, .use_buffers = true});
  for (const double value : {4, 8, 21}) {
    nn::init::constant(model.weight, value);
    nn::init::constant(model.running_mean, value);
    WeightAverage resumed(model);
    resumed.load_state_dict(moving.state_dict());
    moving = std::move(resumed);
    moving.update();
    even.update();
  }
  check_values(even.weights().at("weight"), {11});
  check_values(even.weights().at("running_mean"), {11});
  model.load_state_dict(moving.weights());
  check_values(model.weight, {9});
  check_values(model.running_mean, {21});
  check_error([&] { WeightAverage(model, {.decay = 2}); }, {"WeightAverage", "decay is 2"});
}

}  // namespace
}  // namespace spool::test
