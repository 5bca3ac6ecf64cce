// Writes and views, where a tape can go wrong without a sound.

#include <random>
#include <spool/autograd/autograd.hpp>
#include <spool/core/memory.hpp>
#include <support/checks.hpp>

namespace spool::test {
namespace {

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

TEST_CASE("a view that was taken under NoGrad refuses a recorded write") {
  const Tensor y = ones({3}).set_requires_grad() * 1;
  const Tensor view = [&] {
    const NoGrad guard;
    return slice(y, 0, 0, 2);
  }();
  check_error([&] { view *= 2; }, {"operator*=", "NoGrad"});
  check_values(y, {1, 1, 1});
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

}  // namespace
}  // namespace spool::test
