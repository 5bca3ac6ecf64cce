// Custom ops, and gradients that are shared between results or threads.

#include <spool/autograd/autograd.hpp>
#include <thread>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;

namespace {

// (a, b) -> (a * a, the position of a's maximum, 3 * b).
struct Several final : Function {
  Several() : Function("several") {}
  Tensors forward(const Tensors& in) override {
    save(in[0]);
    return {in[0] * in[0], argmax(in[0]), 3 * in[1]};
  }
  Tensors backward(const Tensors& grads) override {
    return {2 * saved(0) * grads[0], 3 * grads[2]};
  }
};

// x * x, whose backward uses a tensor that was computed off the tape.
struct SavesSlope final : Function {
  SavesSlope() : Function("saves_slope") {}
  Tensors forward(const Tensors& in) override {
    save(2 * in[0]);
    return {in[0] * in[0]};
  }
  Tensors backward(const Tensors& grads) override { return {grads[0] * saved(0)}; }
};

}  // namespace

TEST_CASE("outputs that go unused count as zero, to any order") {
  const Tensor a = leaf({1, 2});
  const Tensor b = leaf({5});
  const Tensors out = apply_all<Several>({a, b});
  CHECK_FALSE(out[1].requires_grad());
  const std::vector<Tensor> grads = grad({sum(out[0])}, {a, b}, {.create_graph = true});
  check_values(concat(grads), {2, 4, 0});
  check_values(grad(sum(concat(grads)), a, {.retain_graph = true}), {2, 2});
  out[2].backward();
  check_values(concat({a.grad(), b.grad()}), {0, 0, 3});
}

TEST_CASE("grad tells apart the outputs of one node") {
  const std::vector<Tensor> parts = split(leaf({1, 2, 3}), 1);
  const auto grads = grad({parts[0] * 2 + parts[2] * 5}, parts, {.allow_unused = true});
  CHECK_FALSE(grads[1].defined());
  check_values(concat({grads[0], grads[2]}), {2, 5});
}

TEST_CASE("a saved intermediate gives no silently wrong second derivative") {
  const Tensor x = leaf({3});
  const Tensor first = grad(apply<SavesSlope>({x}) * x, x, {.create_graph = true});
  check_values(first, {27});
  check_error([&] { first.backward(); }, {"saves_slope", "second derivative"});
}

TEST_CASE("a node is applied once") {
  const auto op = std::make_shared<SavesSlope>();
  apply_function(op, {leaf({1})});
  check_error([&] { apply_function(op, {leaf({1})}); }, {"saves_slope", "once"});
}

TEST_CASE("the results of grad share nothing, with or without a graph") {
  for (const bool create_graph : {false, true}) {
    const Tensor a = leaf({1, 2});
    const Tensor b = leaf({3, 4});
    const Tensor seed = ones({2});
    const auto grads = grad({a + b}, {a, b, a}, {{seed}, {}, create_graph});
    grads[0] *= 5;
    check_values(concat({grads[0], grads[1], grads[2], seed}), {5, 5, 1, 1, 1, 1, 1, 1});
  }
}

TEST_CASE("a leaf's own gradient can be the seed") {
  const Tensor a = zeros({2, 2}).set_requires_grad();
  const Tensor b = zeros({2, 2}).set_requires_grad();
  const Tensor c = zeros({2, 2}).set_requires_grad();
  b.set_grad(tensor<float>({0, 1, 2, 3}, {2, 2}));
  (a + transpose(b) + c).backward(b.grad());
  check_values(b.grad(), {0, 3, 3, 6});
  check_values(concat({a.grad(), c.grad()}), {0, 1, 2, 3, 0, 1, 2, 3});
}

TEST_CASE("threads can run backward into shared leaves and through shared nodes") {
  constexpr int kThreads = 4;
  constexpr int kPasses = 200;
  const Tensor a = ones({512}).set_requires_grad();
  const Tensor b = full({512}, 2.0).set_requires_grad();
  const Tensor shared = a * b;
  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int t = 0; t < kThreads; ++t) {
      threads.emplace_back([&, t] {
        for (int pass = 0; pass < kPasses; ++pass) {
          sum(shared).backward({.retain_graph = true});
          const Tensor one = grad(sum(shared), t % 2 == 0 ? a : b, {.retain_graph = true});
          if (one.at<float>(0) != (t % 2 == 0 ? 2.0F : 1.0F)) ++wrong;
        }
      });
    }
  }
  CHECK(wrong == 0);
  check_close(a.grad(), full({512}, 2.0 * kThreads * kPasses), 0);
}
