#include "workloads.hpp"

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
  return nn::Sequential(nn::Linear(inputs, width), Activation(), nn::Linear(width, width),
                        Activation(), nn::Linear(width, classes));
}

}  // namespace

const std::vector<Workload>& workloads() {
  static const std::vector<Workload> all{
      {"tiny", on_heap([] { return perceptron<nn::Tanh>(2, 32, 3); }), {16, 2}, 3},
      {"mlp", on_heap([] { return mnist::mlp(); }), {64, 784}},
      {"mlp-wide", on_heap([] { return perceptron<nn::ReLU>(784, 1000, 10); }), {100, 784}},
      {"lenet", on_heap([] { return mnist::lenet(); }), {64, 1, 28, 28}},
      {"cnn", on_heap([] { return mnist::cnn(); }), {64, 1, 28, 28}},
      {.name = "resnet20",
       .make_model = on_heap([] { return vision::resnet20(); }),
       .input = {64, 3, 32, 32},
       .sgd = true},
      {.name = "mobile",
       .make_model = on_heap([] { return vision::mobile(); }),
       .input = {64, 3, 32, 32},
       .sgd = true},
      {"lstm", on_heap([] { return language::CharLstm(); }), {32, 64}, 65, true},
      {"gpt", on_heap([] { return language::Gpt(); }), {12, 64}, 65, true},
  };
  return all;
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
