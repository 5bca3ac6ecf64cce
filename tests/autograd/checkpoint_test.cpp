#include <spool/autograd/autograd.hpp>
#include <spool/core/memory.hpp>
#include <spool/nn/batch_norm.hpp>
#include <spool/nn/dropout.hpp>
#include <spool/nn/linear.hpp>
#include <spool/nn/sequential.hpp>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;

namespace {

// All that two steps leave behind: outputs, gradients, buffers and the next random numbers.
Tensor trace_of_training(bool checkpointed) {
  manual_seed(3);
  nn::Sequential block(nn::Linear(6, 6), nn::BatchNorm1d(6), nn::Dropout(0.5), nn::Linear(6, 6));
  std::vector<Tensor> trace;
  for (int step = 0; step < 2; ++step) {
    Tensor y = randn({5, 6});  // Only the captured parameters require a gradient.
    for (int use = 0; use < 2; ++use) y = checkpointed ? checkpoint(block, y) : block(y);
    trace.insert(trace.end(), {y, rand({2})});
    sum(y * y).backward();
    trace.push_back(rand({2}));
  }
  for (const Tensor& parameter : block.parameters()) trace.push_back(parameter.grad());
  for (const Tensor& buffer : block.buffers()) trace.push_back(buffer);
  for (Tensor& each : trace) each = flatten(each);
  return concat(trace);
}

Tensor deep(Tensor x) {
  for (int i = 0; i < 10; ++i) x = tanh(x);
  return x;
}

}  // namespace

TEST_CASE("checkpointing changes no bit of training, with dropout and batch norm") {
  CHECK(identical(trace_of_training(true), trace_of_training(false)));
}

TEST_CASE("a checkpoint keeps only its input, and frees that too") {
  constexpr int64_t kBytes = 4000;
  const Tensor x = ones({1000}).set_requires_grad();
  const int64_t before = memory_stats().live;
  reset_peak_memory();
  Tensor y = x;
  for (int i = 0; i < 10; ++i) y = checkpoint(deep, y);
  CHECK(memory_stats().live - before == 10 * kBytes);
  sum(y).backward();
  CHECK(memory_stats().peak - before < 25 * kBytes);  // Not the 100 of the plain chain.
  CHECK(memory_stats().live - before == 2 * kBytes);  // y and the gradient.
}

TEST_CASE("checkpoints nest, and work under grad() to second order") {
  Generator own(5);
  const Tensor x = leaf({0.5, -1});
  const Tensor w = leaf({2, 3});
  const Tensor scale = w * w;
  const auto derivatives = [&](const auto& call) {
    own = Generator(5);
    const auto inner = [&](const Tensor& a) { return tanh(a * scale * rand({2}, {&own})); };
    const auto outer = [&](const Tensor& a, const Tensor& b) {
      return std::pair(exp(call(inner, a * b)) * rand({2}, {&own}), exp(b));
    };
    const Tensor y = sum(call(outer, x, w).first);
    const Tensor first = concat(grad({y}, {x, w}, {.create_graph = true}));
    return concat({first, concat(grad({sum(first * first)}, {x, w}, {.retain_graph = true}))});
  };
  CHECK(
      identical(derivatives([](const auto& f, const auto&... in) { return checkpoint(f, in...); }),
                derivatives([](const auto& f, const auto&... in) { return f(in...); })));
  CHECK_FALSE(w.grad().defined());
}

TEST_CASE("the function runs once more at most, and only if backward needs it") {
  const Tensor w = leaf({2});
  std::string runs;
  int hooked = 0;
  register_hook(w, [&](const Tensor&) { ++hooked; });
  const auto f = [&] {
    runs += is_recomputing() ? "again " : "first ";
    return w * w * w;
  };
  const Tensor y = checkpoint(f) + w;
  CHECK(runs == "first ");
  y.backward({.retain_graph = true});
  y.backward();
  CHECK(runs == "first again ");
  CHECK(hooked == 2);
  check_values(w.grad(), {26});
  check_error([&] { y.backward(); }, {"retain_graph"});
  const NoGrad guard;
  CHECK_FALSE(checkpoint(f).requires_grad());
}

TEST_CASE("a second run that would differ is an error") {
  const Tensor x = leaf({1, 2});
  const Tensor shift = zeros({2});
  bool flag = false;
  const auto f = [&](const Tensor& in) { return flag ? exp(in + shift) : tanh(in + shift); };

  Tensor y = sum(checkpoint(f, x));
  shift += 1;
  check_error([&] { y.backward(); }, {"checkpoint", "add", "changed in place"});
  y = sum(checkpoint(f, x));
  flag = true;
  check_error([&] { y.backward(); }, {"checkpoint", "other ops"});
  y = sum(checkpoint([&] { return exp(x + (shift += 1)); }));
  check_error([&] { y.backward(); }, {"checkpoint", "is_recomputing"});
  y = sum(checkpoint([&] { return exp(x + (flag ? ones({2}) : rand({2}))); }));
  flag = false;
  check_error([&] { y.backward(); }, {"checkpoint", "random"});
  check_error([&] { checkpoint([](const Tensor& in) { return exp(in += 1); }, x * 1); },
              {"checkpoint", "in place"});
  CHECK_FALSE(x.grad().defined());
  CHECK_FALSE(is_recomputing());
}

TEST_CASE("checkpoints make no cycle, and a long chain of them overflows no stack") {
  const Tensor w = leaf({1});
  const int64_t before = memory_stats().live;
  {
    Tensor x = w * 1;
    x += checkpoint(deep, x);
    for (int i = 0; i < 100'000; ++i) x = checkpoint([](const Tensor& in) { return tanh(in); }, x);
  }
  CHECK(memory_stats().live == before);
}

TEST_CASE("a checkpoint whose second run computes other values throws") {
  const Tensor x = randn({4, 2}).set_requires_grad();
  nn::Sequential model{nn::BatchNorm1d(2), [](const Tensor& h) { return tanh(h); }};
  const Tensor trained = checkpoint(model, x);
  model.eval();
  check_error([&] { sum(trained).backward(); }, {"checkpoint", "other values"});

  double factor = 2;
  const Tensor scaled = checkpoint([&](const Tensor& h) { return h * factor; }, x);
  factor = 5;
  check_error([&] { sum(scaled).backward(); }, {"checkpoint", "other values"});
}
