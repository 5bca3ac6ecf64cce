#include "workloads.hpp"

#include <format>
#include <spool/optim/optim.hpp>

#include "../examples/language_models.hpp"
#include "../examples/mnist_models.hpp"
#include "../examples/residual_models.hpp"

namespace spool::bench {
namespace {

template <class Make>
auto on_heap(Make make) {
  return [make] { return std::make_unique<decltype(make())>(make()); };
}

template <class Activation>
nn::Sequential perceptron(int64_t inputs, int64_t width, int64_t classes) {
  return nn::Sequential{nn::Linear(inputs, width), Activation(), nn::Linear(width, width),
                        Activation(), nn::Linear(width, classes)};
}

}  // namespace

const std::vector<Workload>& workloads() {
  static const std::vector<Workload> all{
      {.name = "tiny",
       .make_model = on_heap([] { return perceptron<nn::Tanh>(2, 32, 3); }),
       .input = {16, 2},
       .classes = 3,
       .gflop = 0.0001},
      {.name = "mlp",
       .make_model = on_heap([] { return mnist::mlp(); }),
       .input = {64, 784},
       .gflop = 0.064},
      {.name = "mlp-wide",
       .make_model = on_heap([] { return perceptron<nn::ReLU>(784, 1000, 10); }),
       .input = {100, 784},
       .gflop = 0.92},
      {.name = "lenet",
       .make_model = on_heap([] { return mnist::lenet(); }),
       .input = {64, 1, 28, 28},
       .gflop = 0.145},
      {.name = "cnn",
       .make_model = on_heap([] { return mnist::cnn(); }),
       .input = {64, 1, 28, 28},
       .gflop = 4.6},
      {.name = "resnet20",
       .make_model = on_heap([] { return vision::resnet20(); }),
       .input = {64, 3, 32, 32},
       .sgd = true,
       .gflop = 15.7},
      {.name = "mobile",
       .make_model = on_heap([] { return vision::mobile(); }),
       .input = {64, 3, 32, 32},
       .sgd = true,
       .gflop = 6.3},
      {.name = "lstm",
       .make_model = on_heap([] { return language::CharLstm(); }),
       .input = {32, 64},
       .classes = 65,
       .tokens = true,
       .gflop = 10.7},
      {.name = "gpt",
       .make_model = on_heap([] { return language::Gpt(); }),
       .input = {12, 64},
       .classes = 65,
       .tokens = true,
       .gflop = 4.0},
  };
  return all;
}

const Workload& workload_named(std::string_view name) {
  const auto found = std::ranges::find(workloads(), name, &Workload::name);
  if (found == workloads().end()) throw Error(std::format("there is no workload '{}'", name));
  return *found;
}

std::unique_ptr<optim::Optimizer> make_optimizer(const Workload& workload, const nn::Layer& model) {
  if (!workload.sgd) return std::make_unique<optim::Adam>(model.parameters());
  return std::make_unique<optim::SGD>(model.parameters(),
                                      optim::SGDOptions{.lr = 0.01, .momentum = 0.9});
}

data::Batch draw_batch(const Workload& workload) {
  const Shape& shape = workload.input;
  return {workload.tokens ? randint(0, workload.classes, shape) : randn(shape),
          randint(0, workload.classes, {workload.tokens ? shape.product() : shape[0]})};
}

}  // namespace spool::bench
