// Times training steps on however many ranks it is started as. peers/scaling.py runs it.

#include <chrono>
#include <print>
#include <spool/spool.hpp>

#include "workloads.hpp"

using namespace spool;

namespace {

// The mean, since throughput is what counts, and a median would hide the waits for a slow rank.
void time_steps(const bench::Workload& workload, int steps, bool sync_batch_norm) {
  const std::unique_ptr<nn::Layer> model = workload.make_model();
  const std::unique_ptr<optim::Optimizer> optimizer = bench::make_optimizer(workload, *model);
  distributed::DataParallel parallel(*model, {.sync_batch_norm = sync_batch_norm});
  std::vector<data::Batch> batches(8);
  for (data::Batch& batch : batches) batch = bench::draw_batch(workload);

  auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < 3 + steps; ++step) {
    if (step == 3) start = std::chrono::steady_clock::now();
    const auto& [input, target] = batches[step % batches.size()];
    optimizer->zero_grad();
    parallel.backward(cross_entropy((*model)(input), target), input.size(0));
    optimizer->step();
  }
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  if (distributed::rank() == 0) std::println("{:.4g}", time.count() / steps);
}

}  // namespace

int main(int argc, char** argv) try {
  distributed::init();
  const std::vector<std::string> args(argv + 1, argv + argc);
  if (args.size() < 3) throw Error("usage: spool_scaling WORKLOAD ROWS STEPS [sync]");
  bench::Workload workload = bench::workload_named(args[0]);
  workload.input[0] = std::stoi(args[1]);
  time_steps(workload, std::stoi(args[2]), args.back() == "sync");
  return 0;
} catch (const std::exception& error) {
  std::println(stderr, "{}", error.what());
  return 1;
}
