// Teaches an LSTM to predict the next point of sine waves, and lets it continue new ones alone.

#include <numbers>
#include <print>

#include "program.hpp"

using namespace spool;

namespace {

constexpr int64_t kSeen = 40;
constexpr int64_t kAhead = 24;

// 1. The data: [steps, count, 1], each wave with its own period and phase. One point says nothing
// about the next, so the model must remember.
Tensor waves(int64_t steps, int64_t count) {
  const Tensor frequency = 0.2 + 0.3 * rand({count, 1});
  const Tensor phase = 2 * std::numbers::pi * rand({count, 1});
  return sin(reshape(arange(steps), {steps, 1, 1}) * frequency + phase);
}

// 2. The model. It hands back the LSTM's state, so that a later call can go on from there.
struct Forecaster : nn::Callable<Forecaster> {
  std::pair<Tensor, nn::LSTMState> forward(const Tensor& x, const nn::LSTMState& state = {}) {
    const auto [hidden, next_state] = lstm(x, state);
    return {head(hidden), next_state};
  }

  nn::LSTM& lstm = child("lstm", nn::LSTM(1, 32));
  nn::Linear& head = child("head", nn::Linear(32, 1));
};

// 3. Training: the target is the input, one step later. The first points cannot be foreseen.
void train(Forecaster& model, int steps) {
  optim::Adam adam(model.parameters());
  optim::OneCycleLR schedule(adam, 0.02, steps);
  ProgressBar progress("training", steps);
  for (int step = 0; step < steps; ++step) {
    const Tensor x = waves(kSeen + 1, 32);
    const Tensor predicted = model(slice(x, 0, 0, -1)).first;
    const Tensor error = slice(predicted - slice(x, 0, 1), 0, 4);
    const Tensor loss = mean(error * error);
    adam.zero_grad();
    loss.backward();
    adam.step();
    schedule.step();
    progress.update(1, loss.item<double>());
  }
}

// 4. Forecasting: after the `seen` points, each prediction becomes the next input.
Tensor forecast(Forecaster& model, const Tensor& seen) {
  const NoGrad no_grad;
  auto [predicted, state] = model(seen);
  std::vector<Tensor> points{slice(predicted, 0, -1)};
  while (std::ssize(points) < kAhead) {
    std::tie(predicted, state) = model(points.back(), state);
    points.push_back(predicted);
  }
  return concat(points);
}

// One line per step of the first wave: a dot for the truth and a star for the forecast.
void plot(const Tensor& truth, const Tensor& predicted) {
  const auto column = [](double y) { return std::clamp<long>(std::lround(32 + 30 * y), 0, 64); };
  for (int64_t step = 0; step < kAhead; ++step) {
    std::string line(65, ' ');
    line[column(truth.at<double>(step, 0, 0))] = '.';
    line[column(predicted.at<double>(step, 0, 0))] = '*';
    std::puts(line.c_str());
  }
}

}  // namespace

int main(int argc, char** argv) {
  example::Program program("sine", "Trains an LSTM on sine waves, and lets it continue new ones.");
  return program.run(argc, argv, [&] {
    Forecaster model;
    train(model, program.quick ? 1500 : 4500);

    const Tensor test = waves(kSeen + kAhead, 100);
    const Tensor truth = slice(test, 0, kSeen);
    const Tensor predicted = forecast(model, slice(test, 0, 0, kSeen));
    plot(truth, predicted);
    std::println("forecast error: {:.4f}", l1_loss(predicted, truth));
  });
}
