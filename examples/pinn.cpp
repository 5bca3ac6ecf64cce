// A physics-informed network. It sees no data, only the equation of a damped spring,
//
//   u'' + 2 d u' + w^2 u = 0,   u(0) = 1,   u'(0) = 0,
//
// and learns the motion u(t) for t in [0, 1] by making the left side small.

#include <cmath>
#include <print>

#include "program.hpp"

using namespace spool;

namespace {

constexpr double kDamping = 1.5;
constexpr double kFrequency = 12;

// 1. The model maps times [N, 1] to positions [N, 1]. Its activation must be smooth: a ReLU has no
// curvature. Whatever the network says, 1 + tanh(w t)^2 * network meets both initial conditions.
struct Motion : nn::Layer {
  Tensor forward(const Tensor& t) override {
    return 1 + square(tanh(kFrequency * t)) * network(kFrequency * (t - 0.5));
  }

  nn::Sequential& network =
      child("network", nn::Sequential{nn::Linear(1, 32), nn::Tanh(), nn::Linear(32, 32), nn::Tanh(),
                                      nn::Linear(32, 1)});
};

// 2. Each u depends on its own t alone, so the gradient of their sum holds every du/dt.
// create_graph makes it a tensor like any other, which can be differentiated again.
Tensor derivative(const Tensor& u, const Tensor& t) {
  return grad(sum(u), t, {.create_graph = true});
}

// 3. The loss is how far the equation is from holding at the times t.
Tensor equation_loss(Motion& motion, const Tensor& t) {
  const Tensor u = motion(t);
  const Tensor velocity = derivative(u, t);
  const Tensor acceleration = derivative(velocity, t);
  return mse_loss((acceleration + 2 * kDamping * velocity) / (kFrequency * kFrequency), -u);
}

// 4. Training goes as always. backward() differentiates those derivatives by the weights.
void train(Motion& motion, int steps) {
  const Tensor t = unsqueeze(linspace(0, 1, 128), 1).set_requires_grad();
  optim::Adam adam(motion.parameters());
  optim::OneCycleLR schedule(adam, 0.02, steps);
  for (int step = 1; step <= steps; ++step) {
    adam.zero_grad();
    const Tensor loss = equation_loss(motion, t);
    loss.backward();
    adam.step();
    schedule.step();
    if (step % 500 == 0) std::println("step {:5}  loss {:.2e}", step, loss);
  }
}

// 5. This equation has a known solution, so we can see how well that went.
void compare(Motion& motion) {
  const NoGrad no_grad;
  const double w = std::sqrt(kFrequency * kFrequency - kDamping * kDamping);
  const Tensor t = unsqueeze(linspace(0, 1, 1001), 1);
  const Tensor exact = exp(-kDamping * t) * (cos(w * t) + kDamping / w * sin(w * t));
  const Tensor learned = motion(t);
  std::println("   t   learned     exact");
  for (int64_t i = 0; i < t.size(0); i += 100) {
    std::println("{:4.1f} {:9.5f} {:9.5f}", t[i], learned[i], exact[i]);
  }
  std::println("largest error: {:.2e}", max(abs(learned - exact)));
}

}  // namespace

int main(int argc, char** argv) {
  int steps = 5000;
  example::Program program("pinn", "Solves a differential equation by training a network on it.");
  program.add_count("--steps", steps, "Training steps");
  return program.run(argc, argv, [&] {
    Motion motion;
    train(motion, program.quick ? 2000 : steps);
    compare(motion);
  });
}
