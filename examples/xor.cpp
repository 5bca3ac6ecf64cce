// The smallest whole program: a network with one hidden layer learns exclusive or.

#include <print>

#include "program.hpp"

using namespace spool;

namespace {

void learn_xor(int steps) {
  // 1. The data: four rows of two inputs, and the answer to each.
  const Tensor inputs = tensor<float>({0, 0, 0, 1, 1, 0, 1, 1}, {4, 2});
  const Tensor answers = tensor<float>({0, 1, 1, 0}, {4, 1});

  // 2. The model. No straight line separates the answers, so it needs the hidden layer.
  nn::Sequential model{nn::Linear(2, 8), nn::Tanh(), nn::Linear(8, 1)};
  optim::Adam adam(model.parameters(), {.lr = 0.05});

  // 3. Training: measure the error, find how each weight adds to it, and move them all against it.
  for (int step = 1; step <= steps; ++step) {
    adam.zero_grad();
    const Tensor loss = binary_cross_entropy_with_logits(model(inputs), answers);
    loss.backward();
    adam.step();
    if (step % 100 == 0) std::println("step {:4}  loss {:.5f}", step, loss);
  }

  // 4. The model gives logits, which sigmoid() turns into probabilities.
  const NoGrad no_grad;
  const Tensor guesses = sigmoid(model(inputs));
  for (int row = 0; row < 4; ++row) {
    std::println("{:g} xor {:g} = {:.2f}", inputs[row, 0], inputs[row, 1], guesses[row, 0]);
  }
}

}  // namespace

int main(int argc, char** argv) {
  example::Program program("xor", "Learns exclusive or.");
  return program.run(argc, argv, [&] { learn_xor(program.quick ? 200 : 500); });
}
