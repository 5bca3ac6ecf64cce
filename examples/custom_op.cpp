// Adds an op to Spool from outside, checks its derivatives, and uses it to fit a line to bad data.

#include <CLI/CLI.hpp>
#include <iostream>
#include <spool/spool.hpp>

using namespace spool;

namespace {

// sqrt(x^2 + delta^2) - delta: a parabola near zero, and |x| far from it.
struct SmoothAbs : Function {
  explicit SmoothAbs(double delta) : Function("smooth_abs"), delta(delta) {}

  // Nothing in here is recorded, so it could as well loop over data<float>().
  Tensors forward(const Tensors& inputs) override {
    const Tensor& x = inputs[0];
    const Tensor y = sqrt(x * x + delta * delta) - delta;
    save(x);
    save(y);
    return {y};
  }

  // Made of ops on the inputs and outputs, so it can be differentiated in turn.
  Tensors backward(const Tensors& grads) override {
    return {grads[0] * saved(0) / (saved(1) + delta)};
  }

  double delta;
};

Tensor smooth_abs(const Tensor& x, double delta) { return apply<SmoothAbs>({x}, delta); }

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Adds an op to Spool, checks its derivatives and fits a line with it.");
  CLI11_PARSE(app, argc, argv);

  // gradcheck() throws unless backward agrees with finite differences.
  const auto op = [](const std::vector<Tensor>& in) { return smooth_abs(in[0], 0.5); };
  const auto slope = [&](const std::vector<Tensor>& in) {
    return grad(sum(op(in)), in[0], {.create_graph = true});
  };
  const Tensor point = randn({5}, {.dtype = DType::Float64}).set_requires_grad();
  gradcheck(op, {point});
  gradcheck(slope, {point});
  std::cout << "first and second derivatives agree with finite differences\n";

  // A tenth of the points are far off the line y = 3x. Squared errors would chase them.
  const Tensor x = rand({200});
  const Tensor y = where(rand({200}) < 0.1, 50.0, 3 * x);
  const Tensor weight = zeros({}).set_requires_grad();
  optim::SGD sgd({weight}, {.lr = 0.1});
  const Profiler profiler;
  for (int step = 0; step < 200; ++step) {
    sgd.zero_grad();
    mean(smooth_abs(weight * x - y, 0.02)).backward();
    sgd.step();
  }
  std::cout << profiler << "fitted slope: " << weight.item<float>() << '\n';
}
