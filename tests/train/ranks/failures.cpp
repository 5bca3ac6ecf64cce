// Each case ends its job, and is run alone.

#include <csignal>
#include <print>
#include <thread>

#include "train/ranks/support.hpp"

using namespace spool;
using namespace spool::test;
using namespace spool::distributed;

namespace {

// Trains for ever, while rank 1 does `mishap` in its third step.
void train_until(const std::function<void()>& mishap) {
  nn::Linear model(2, 2);
  DataParallel parallel(model);
  for (int step = 0;; ++step) {
    if (step == 2 && rank() == 1) mishap();
    parallel.backward(sum(model(ones({1, 2}))), 1);
  }
}

}  // namespace

TEST_CASE("exception") {
  train_until([] { throw Error("the disk is on fire"); });
}

TEST_CASE("kill") {
  train_until([] { std::raise(SIGKILL); });
}

TEST_CASE("early exit") {
  train_until([] { std::exit(0); });
}

TEST_CASE("exception while the others compute") {
  if (rank() == 1) throw Error("the disk is on fire");
  std::this_thread::sleep_for(std::chrono::minutes(10));
}

TEST_CASE("swallowed exception in backward") {
  nn::Sequential model = small_cnn(DType::Float32, false);
  DataParallel parallel(model);
  const Tensor hidden = model[0](ones({1, 2, 6, 6}));
  register_hook(hidden, [](const Tensor& /*grad*/) { throw Error("a hook objects"); });
  check_error([&] { parallel.backward(sum(model[1](hidden)), 1); }, {"a hook objects"});
  const bool is_unchanged = std::ranges::none_of(
      model.parameters(), [](const Tensor& parameter) { return parameter.grad().defined(); });
  std::puts(is_unchanged ? "no gradient has changed" : "a gradient has changed");
}

TEST_CASE("threads") { std::println("threads: {}", get_num_threads()); }
