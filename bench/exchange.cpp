// Spool's side of peers/exchange.py. It trains a workload and saves its weights, or loads them, and
// then writes its logits for a given input.

#include <iostream>
#include <spool/spool.hpp>

#include "workloads.hpp"

using namespace spool;

namespace {

// Afterwards no weight, running statistic or count has the value that any new model starts with.
void train_briefly(const bench::Workload& workload, nn::Layer& model) {
  const std::unique_ptr<optim::Optimizer> optimizer = bench::make_optimizer(workload, model);
  for (int step = 0; step < 3; ++step) {
    const auto [input, target] = bench::draw_batch(workload);
    optimizer->zero_grad();
    cross_entropy(model(input), target).backward();
    optimizer->step();
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> args(argv + 1, argv + argc);
  if (args.size() != 5)
    throw Error("usage: spool_exchange WORKLOAD save|load WEIGHTS INPUT LOGITS");
  const bench::Workload& workload = bench::workload_named(args[0]);
  const std::unique_ptr<nn::Layer> model = workload.make_model();
  if (args[1] == "save") {
    train_briefly(workload, *model);
    io::save(*model, args[2]);
  } else {
    io::load(*model, args[2]);
  }
  model->eval();
  io::save((*model)(io::load_tensor(args[3])), args[4]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
