// What the comparison with PyTorch leaves out.

#include <cmath>
#include <spool/optim/optim.hpp>
#include <support/checks.hpp>

namespace spool::test {
namespace {

using namespace optim;

TEST_CASE("one cycle moves Adam's first beta, and ends") {
  Adam adam({ones({1})});
  OneCycleLR cycle(adam, 1, 2, {.pct_start = 0.5});
  CHECK(adam.options().betas[0] == 0.85);
  cycle.step();
  cycle.step();
  CHECK(adam.options().betas[0] == 0.95);
  check_error([&] { cycle.step(); }, {"OneCycleLR", "all 2 steps"});
  CHECK(cycle.last_epoch() == 2);
}

TEST_CASE("a metric that is stuck below zero, or NaN, is a plateau") {
  SGD sgd({ones({1})}, {.lr = 1});
  ReduceLROnPlateau plateau(sgd, {.factor = 0.5, .patience = 0});
  for (const double metric : {-1.0, -1.0, std::nan("")}) plateau.step(metric);
  CHECK(sgd.lr() == 0.25);
  check_error([&] { static_cast<LRScheduler&>(plateau).step(); }, {"needs the metric"});
}

TEST_CASE("a second schedule starts from the rate that the first one found") {
  SGD sgd({ones({1}).set_requires_grad()}, {.lr = 1});
  const LinearLR warm_up(sgd, {.start_factor = 0.1});
  const LambdaLR constant(sgd, [](int64_t /*step*/) { return 1.0; });
  CHECK(sgd.lr() == 1);
  sgd.set_lr(0.5);
  const LambdaLR later(sgd, [](int64_t /*step*/) { return 1.0; });
  CHECK(sgd.lr() == 0.5);
}

}  // namespace
}  // namespace spool::test
