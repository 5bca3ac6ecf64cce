// Trains a workload for a few steps without dropout, and writes all that it takes to repeat them:
// the first weights, the batches, the losses and the first gradients. peers/follow.py reads it.

#include <print>
#include <spool/spool.hpp>

#include "workloads.hpp"

using namespace spool;

namespace {

// A line with the kind and the shape, and then the elements as raw float64.
void write(std::string_view kind, const Tensor& x) {
  const std::vector<double> elements = x.to_vector<double>();
  std::println("{} {}", kind, x.shape());
  std::fwrite(elements.data(), sizeof(double), elements.size(), stdout);
}

// Which units each ReLU lets through. It takes a pass of its own, since hooks keep layers unfused.
void write_open_units(nn::Layer& model, const Tensor& input) {
  std::vector<nn::HookHandle> hooks;
  for (const auto& [path, module] : model.named_modules()) {
    if (module->type_name() != "ReLU" && module->type_name() != "Residual") continue;
    hooks.push_back(module->register_forward_hook(
        [](nn::Module&, const Tensors&, Tensors& outputs) { write("open", outputs[0] > 0); }));
  }
  model(input);
  for (nn::HookHandle& hook : hooks) hook.remove();
}

void trace(const bench::Workload& workload, DType dtype, int steps) {
  manual_seed(0);
  const std::unique_ptr<nn::Layer> model = workload.make_model();
  model->to(dtype);
  for (const auto& [path, module] : model->named_modules()) {
    if (dynamic_cast<nn::Dropout*>(module) != nullptr) module->eval();
  }
  for (const Tensor& weight : model->parameters()) write("weight", weight);

  const std::unique_ptr<optim::Optimizer> optimizer = bench::make_optimizer(workload, *model);
  for (int step = 0; step < steps; ++step) {
    const auto [input, target] = bench::draw_batch(workload);
    optimizer->zero_grad();
    const Tensor loss =
        cross_entropy((*model)(workload.tokens ? input : cast(input, dtype)), target);
    loss.backward();
    write("input", input);
    write("target", target);
    write("loss", loss);
    if (step == 0) {
      for (const Tensor& weight : model->parameters()) write("gradient", weight.grad());
      if (dtype == DType::Float32) write_open_units(*model, input);
    }
    optimizer->step();
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> args(argv + 1, argv + argc);
  if (args.size() != 3) throw Error("usage: spool_trace WORKLOAD float32|float64 STEPS");
  trace(bench::workload_named(args[0]), args[1] == "float64" ? DType::Float64 : DType::Float32,
        std::stoi(args[2]));
  return 0;
} catch (const std::exception& error) {
  std::println(stderr, "{}", error.what());
  return 1;
}
