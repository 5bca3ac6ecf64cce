// Callers that share one model, on inputs large enough that each call starts threads of its own.

#include <spool/autograd/autograd.hpp>
#include <spool/nn/nn.hpp>
#include <support/checks.hpp>
#include <thread>

namespace spool::test {
namespace {

constexpr int kCallers = 4;

void check_concurrent(const std::function<Tensor(const Tensor&)>& model, const Tensor& inputs) {
  std::vector<Tensor> outputs(kCallers);
  with_threads(2, [&] {
    std::vector<std::jthread> callers(kCallers);
    for (int i = 0; i < kCallers; ++i) {
      callers[i] = std::jthread([&, i] {
        const GradMode some_record(i % 2 == 0);
        for (int repeat = 0; repeat < 3; ++repeat) outputs[i] = model(inputs[i]);
      });
    }
  });
  for (int i = 0; i < kCallers; ++i) {
    const GradMode as_before(i % 2 == 0);
    CHECK(identical(outputs[i], model(inputs[i])));
  }
}

TEST_CASE("threads share a convolutional network") {
  nn::Sequential model(nn::Conv2d(3, 16, 3, {.padding = 1}), nn::BatchNorm2d(16), nn::ReLU(),
                       nn::Conv2d(16, 16, 3, {.padding = 1}), nn::MaxPool2d(2),
                       nn::Conv2d(16, 16, 3, {.groups = 16}), nn::Flatten(), nn::Dropout(),
                       nn::Linear(16 * 10 * 10, 64));
  model.eval();
  check_concurrent(std::ref(model), randn({kCallers, 16, 3, 24, 24}));
}

TEST_CASE("threads share a transformer and an LSTM") {
  nn::TransformerEncoderLayer encoder(64, 4, {.dim_feedforward = 128});
  nn::LSTM lstm(64, 64);
  encoder.eval();
  lstm.eval();
  check_concurrent([&](const Tensor& x) { return lstm(encoder(x)).output; },
                   randn({kCallers, 32, 16, 64}));
}

TEST_CASE("clone does not take back the random numbers that another thread drew meanwhile") {
  struct Interrupted : nn::Module {
    explicit Interrupted(Tensor& drawn) {
      std::thread([&] { drawn = rand({4}); }).join();
    }
  };
  Tensor drawn;
  const Interrupted original(drawn);
  nn::clone(original, drawn);
  CHECK_FALSE(identical(rand({4}), drawn));
}

}  // namespace
}  // namespace spool::test
