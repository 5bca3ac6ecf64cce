// Custom ops, writes, views and threads: the places where a tape can go wrong without a sound.

#include <random>
#include <spool/autograd/autograd.hpp>
#include <spool/core/memory.hpp>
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

// A view whose gradient is not a view's.
struct Reverse final : Function {
  Reverse() : Function("reverse") {}
  Tensors forward(const Tensors& in) override { return in; }
  Tensors backward(const Tensors& grads) override { return {-grads[0]}; }
};

// A random chain of views, which keeps two axes.
Tensor random_view(Tensor x, std::mt19937& bits) {
  for (auto steps = bits() % 3; steps > 0; --steps) {
    const auto axis = static_cast<int64_t>(bits() % 2);
    switch (bits() % 4) {
      case 0: x = transpose(x); break;
      case 1: x = slice(x, axis, {}, {}, -1); break;
      case 2: x = slice(x, axis, {}, {}, 2); break;
      default: x = unsqueeze(select(x, axis, -1), axis);
    }
  }
  return x;
}

// Writes into a tensor through views, from other tensors and from itself.
Tensor random_writes(const std::vector<Tensor>& in, unsigned seed) {
  std::mt19937 bits(seed);
  const Tensor x = bits() % 2 == 0 ? in[0] * 1 : transpose(zeros({4, 3}, DType::Float64));
  const Tensor earlier = random_view(x, bits);
  Tensor total = sum(in[0]);
  for (int step = 0; step < 4; ++step) {
    const Tensor target = random_view(x, bits);
    const Tensor source = bits() % 2 == 0 ? in[1] : x;
    const Tensor value = bits() % 2 == 0 && source.is_same(x) ? slice(target, 1, {}, {}, -1)
                                                              : select(source[1], 0, 2);
    switch (bits() % 4) {
      case 0: copy(target, value); break;
      case 1: target += value; break;
      case 2: target *= value; break;
      default: target -= tanh(value);
    }
    total = total + sum(tanh(target)) + sum(tanh(earlier));
  }
  return x * total + in[1];
}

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

TEST_CASE("random writes through views have right first and second derivatives, and leak nothing") {
  manual_seed(1);
  const auto draw = [] { return rand({3, 4}, {.dtype = DType::Float64}).set_requires_grad(); };
  const std::vector<Tensor> inputs{draw(), draw()};
  const int64_t before = memory_stats().live;
  for (unsigned seed = 0; seed < 60; ++seed) {
    INFO("seed ", seed);
    const auto f = [seed](const std::vector<Tensor>& in) { return random_writes(in, seed); };
    CHECK_NOTHROW(gradcheck(f, inputs));
    CHECK_NOTHROW(gradcheck(
        [&](const auto& in) { return concat(grad({sum(f(in))}, in, {.create_graph = true})); },
        inputs, {.atol = 1e-5}));
  }
  CHECK(memory_stats().live == before);
}

TEST_CASE("a view that was written to still leads to its base") {
  const Tensor x = leaf({1, 2}) * 1;
  const Tensor first = x[0];
  first *= 3;
  check_values(grad(first * 2, x), {2, 0});
}

TEST_CASE("views that were taken before a write follow it") {
  const Tensor w = leaf({1, 2});
  const std::vector<Tensor> halves = split(zeros({4}), 2);
  const Tensor middle = slice(halves[0], 0, 1);
  halves[0] += w;
  halves[1] += 3 * halves[0];
  CHECK(middle.requires_grad());
  check_values(grad(sum(halves[1]) + middle, w), {3, 4});
}

TEST_CASE("writes that cannot be differentiated throw") {
  const Tensor w = leaf({1, 2});
  check_error([&] { w += 1; }, {"leaf", "NoGrad"});
  check_error([&] { w[0] = 1; }, {"leaf", "NoGrad"});
  const Tensor x = zeros({2});
  const Tensor unrecorded = [&] {
    const NoGrad guard;
    return x[0];
  }();
  const std::vector<Tensor> views{broadcast_to(x, {3, 2}), apply<Reverse>({x})[0], unrecorded};
  x += w;
  for (const Tensor& view : views) check_error([&] { view * 2; }, {"mul", "view"});
  check_values(w, {1, 2});
}

TEST_CASE("every way of writing to a saved tensor is noticed") {
  const std::vector<std::function<void(const Tensor&)>> writes{
      [](const Tensor& x) { x += 1; },
      [](const Tensor& x) { x -= 1; },
      [](const Tensor& x) { x *= 2; },
      [](const Tensor& x) { x /= 2; },
      [](const Tensor& x) { fill(x, 0); },
      [](const Tensor& x) { copy(transpose(x), ones({2})); },
      [](const Tensor& x) { detach(x)[1] = 7; },
      [](const Tensor& x) { batch_norm(ones({3, 2}), x, ones({2}), {}, {}, {.training = true}); }};
  for (const auto& write : writes) {
    const Tensor input = ones({2});
    const Tensor output = exp(leaf({1, 2}));
    const Tensor product = input * leaf({1, 2});
    write(input);
    write(detach(output));
    check_error([&] { sum(product).backward(); }, {"mul", "changed in place"});
    check_error([&] { sum(output).backward(); }, {"exp", "changed in place"});
  }
}

TEST_CASE("a gradient that backward adds to counts as written") {
  const Tensor x = leaf({1});
  (x * 2).backward();
  const Tensor y = x * x.grad();
  (x * 2).backward();
  check_error([&] { y.backward(); }, {"mul", "changed in place"});
}

TEST_CASE("a write that points a tensor at its own consumer makes no cycle") {
  const Tensor w = leaf({1, 2});
  const int64_t before = memory_stats().live;
  {
    const Tensor x = w * 1;
    x[0] = sum(x * x);
    const Tensor y = exp(w);
    y += grad(sum(y), w, {.create_graph = true});
  }
  CHECK(memory_stats().live == before);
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

TEST_CASE("hooks see the whole gradient once, in order, and can replace it") {
  const Tensor x = leaf({1, 2});
  const Tensor y = x * 3;
  std::vector<Tensor> seen;
  register_hook(y, [&](const Tensor& grad) { seen.push_back(grad); });
  GradHookHandle halve = register_hook(y, [](const Tensor& grad) { return grad / 2; });
  register_hook(x, [&](const Tensor& grad) { seen.push_back(grad); });
  const Tensor loss = sum(y + y);
  loss.backward({.retain_graph = true});
  check_values(concat(seen), {2, 2, 3, 3});
  check_values(grad(loss, y, {.retain_graph = true}), {1, 1});
  CHECK(seen.size() == 3);
  halve.remove();
  halve.remove();
  loss.backward();
  check_values(x.grad(), {9, 9});
}

TEST_CASE("a hook that writes in place changes only its own tensor's gradient") {
  const Tensor a = leaf({1, 2});
  const Tensor b = leaf({3, 4});
  register_hook(b, [](const Tensor& grad) { grad *= 10; });
  sum(a + b).backward();
  check_values(concat({a.grad(), b.grad()}), {1, 1, 10, 10});
}

TEST_CASE("a hook belongs to one output, may remove itself, and is differentiated") {
  const Tensor x = leaf({2, 3});
  const std::vector<Tensor> parts = split(x, 1);
  GradHookHandle once;
  once = register_hook(parts[0], [&](const Tensor& grad) {
    once.remove();
    return grad * grad;
  });
  register_hook(parts[1], [](const Tensor&) { FAIL("no gradient reaches this part"); });
  const Tensor first = grad(parts[0] * parts[0], x, {.create_graph = true});
  check_values(first, {16, 0});
  check_values(grad(sum(first), x), {16, 0});
}

TEST_CASE("a bad hook is an error that changes no gradient") {
  const Tensor a = leaf({1});
  const Tensor b = leaf({1});
  GradHookHandle handle = register_hook(a, [](const Tensor&) { return ones({3}); });
  check_error([&] { (a + b).backward(); }, {"hook", "[3]", "[1]"});
  CHECK_FALSE(b.grad().defined());
  check_error([] { register_hook(ones({1}), [](const Tensor&) {}); }, {"register_hook", "require"});
  a.set_requires_grad(false);
  handle.remove();
}

TEST_CASE("a view that was taken under NoGrad refuses a recorded write") {
  const Tensor y = ones({3}).set_requires_grad() * 1;
  const Tensor view = [&] {
    const NoGrad guard;
    return slice(y, 0, 0, 2);
  }();
  check_error([&] { view *= 2; }, {"operator*=", "NoGrad"});
  check_values(y, {1, 1, 1});
}
