// What needs no MPI. mpi_test.cpp runs real ranks.

#include <spool/autograd/internal/leaf_watcher.hpp>
#include <spool/spool.hpp>
#include <spool/train/internal/cores.hpp>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;
using namespace spool::distributed;

TEST_CASE("with one rank, DataParallel changes nothing") {
  nn::Linear model(3, 2);
  const Tensor x = randn({4, 3});
  const Tensor expected = grad({mean(model(x))}, {model.weight})[0];
  DataParallel parallel(model, {.sync_batch_norm = true});
  const Tensor loss = mean(model(x));
  CHECK(parallel.backward(loss, 4) == loss.item<double>());
  CHECK(identical(model.weight.grad(), expected));

  barrier();
  CHECK(identical(all_reduce(x), x));
  CHECK(identical(all_gather(x).at(0), x));
  CHECK(identical(broadcast(StateDict{{"x", x}}).at("x"), x));
  check_error([&] { broadcast(x, 1); }, {"no rank 1 among 1"});
  check_error([&] { parallel.backward(x, 4); }, {"one element"});
  check_error([&] { parallel.backward(loss, -1); }, {"-1 samples"});
}

TEST_CASE("a watcher gets each gradient whole, and before earlier ops have run") {
  struct Recorder : LeafWatcher {
    bool claims(const Function& /*leaf*/) override { return true; }
    void take(const Function& /*leaf*/, const Tensor& grad) override {
      events += std::to_string(grad.item<int>());
    }
    void op_done() override { events += '.'; }
    void finish() override { events += '!'; }
    std::string events;
  } recorder;
  const Tensor first = leaf({1});
  const Tensor twice = leaf({2});
  const Tensor last = leaf({1});
  const Tensor y = exp(log(first)) * twice * twice * last;
  run_watched_backward(y, full({1}, 2.0), recorder);
  CHECK(recorder.events == ".8..8..8.!");
  CHECK(!last.grad().defined());
}

TEST_CASE("a host's cores are shared out, and a default binding that wastes some is given up") {
  const auto threads = [](const std::vector<Placement>& host) { return share_of(host, 0).threads; };
  CHECK(threads({{0xfff, 0}, {0xfff, 0}, {0xfff, 0}}) == 4);
  CHECK(threads({{0x0f, 0xff}, {0xf0, 0xff}, {0x0f, 0xff}}) == 2);  // By socket.
  CHECK(threads({{0x01, 0xff}, {0x02, 0xff}}) == 4);
  CHECK(threads({{0x01, 0}, {0x02, 0}}) == 1);  // As the user asked.

  const std::vector<Placement> crowd(4, {0x3, 0});
  CHECK(share_of(crowd, 3).threads == 1);
  CHECK(share_of(crowd, 3).is_crowded);
  CHECK(!share_of(std::span(crowd).first(2), 0).is_crowded);
}
