#include <spool/autograd/autograd.hpp>
#include <spool/core/memory.hpp>
#include <thread>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;

namespace {

// Its backward leaves the tape, and counts how often it runs.
struct RawDouble final : Function {
  explicit RawDouble(int* calls) : Function("raw_double"), calls(calls) {}
  Tensors forward(const Tensors& in) override { return {in[0] * 2}; }
  Tensors backward(const Tensors& grads) override {
    ++*calls;
    return {detach(grads[0]) * 2};
  }
  int* calls;
};

struct WrongShape final : Function {
  WrongShape() : Function("wrong_shape") {}
  Tensors forward(const Tensors& in) override { return in; }
  Tensors backward(const Tensors& /*grads*/) override { return {ones({7})}; }
};

}  // namespace

TEST_CASE("gradients add up over uses and over passes") {
  const Tensor x = leaf({1, 2, 3});
  sum(x * x + x).backward();
  check_values(x.grad(), {3, 5, 7});
  sum(x).backward();
  check_values(x.grad(), {4, 6, 8});
}

TEST_CASE("NoGrad stops recording on its own thread only") {
  const Tensor x = leaf({1});
  bool recorded_elsewhere = false;
  {
    const NoGrad guard;
    CHECK_FALSE((x * 2).requires_grad());
    std::thread([&] { recorded_elsewhere = (x * 2).requires_grad(); }).join();
  }
  CHECK(recorded_elsewhere);
  CHECK((x * 2).requires_grad());
}

TEST_CASE("a chain of a million ops overflows no stack") {
  const Tensor x = leaf({1});
  const Tensor one = ones({1});
  Tensor y = x;
  for (int i = 0; i < 1'000'000; ++i) y = y * one;
  y.backward();
  check_values(x.grad(), {1});
  y = x;
  for (int i = 0; i < 1'000'000; ++i) y = y * y;
  y = Tensor();
  CHECK(memory_stats().live < 1000);
}

TEST_CASE("backward frees saved tensors, and a dropped graph frees everything") {
  const Tensor x = ones({1000}).set_requires_grad();
  const int64_t before = memory_stats().live;
  {
    const Tensor loss = sum(exp(tanh(x)));
    CHECK(memory_stats().live >= before + 8000);
  }
  CHECK(memory_stats().live == before);
  const Tensor loss = sum(exp(tanh(x)));
  loss.backward();
  CHECK(memory_stats().live == before + 4000 + 4);
  check_error([&] { loss.backward(); }, {"exp", "retain_graph"});
}

TEST_CASE("retain_graph allows a second backward") {
  const Tensor x = leaf({3});
  const Tensor y = x * x;
  y.backward({.retain_graph = true});
  y.backward();
  check_values(x.grad(), {12});
}

TEST_CASE("backward refuses a saved tensor that has changed, and changes no gradient") {
  const Tensor x = leaf({1, 2});
  const Tensor scale = tensor<float>({3, 4});
  const Tensor product = x * scale;
  const Tensor late = leaf({1});
  const Tensor loss = sum(product + late);
  scale[0] = 5;
  check_error([&] { loss.backward(); }, {"mul", "changed in place"});
  CHECK_FALSE(late.grad().defined());
}

TEST_CASE("leaves never share a gradient with each other or with the seed") {
  const Tensor a = leaf({1, 2});
  const Tensor b = leaf({3, 4});
  const Tensor seed = ones({2});
  (a + b).backward(seed);
  a.grad() *= 0.5;
  check_values(b.grad(), {1, 1});
  relu(-a).backward(seed);
  check_values(seed, {1, 1});
}

TEST_CASE("grad computes only what its inputs need and leaves leaves alone") {
  const Tensor a = leaf({2});
  const Tensor b = leaf({5});
  int calls = 0;
  check_values(grad(a * apply<RawDouble>({b}, &calls), a), {10});
  CHECK(calls == 0);
  CHECK_FALSE(a.grad().defined());
  check_error([&] { grad(a * 2, b); }, {"input 0", "allow_unused"});
}

TEST_CASE("gradients of gradients") {
  const Tensor x = leaf({2});
  const Tensor first = grad(x * x * x * x, x, {.create_graph = true});
  const Tensor second = grad(first, x, {.create_graph = true});
  check_values(concat({first, second, grad(second, x)}), {32, 48, 48});
}

TEST_CASE("a backward that leaves the tape throws rather than give a zero second derivative") {
  const Tensor x = leaf({2});
  int calls = 0;
  const Tensor first = grad(apply<RawDouble>({x * x}, &calls), x, {.create_graph = true});
  check_values(first, {8});
  check_error([&] { first.backward(); }, {"raw_double", "second derivative"});
}

TEST_CASE("misuse of backward names its cause") {
  const Tensor x = leaf({1, 2});
  check_error([&] { (x * 2).backward(); }, {"backward", "[2]"});
  check_error([&] { ones({1}).backward(); }, {"backward", "NoGrad"});
  check_error([&] { (x * 2).backward(ones({3})); }, {"[3]", "[2]"});
  check_error([&] { sum(apply<WrongShape>({x})).backward(); }, {"wrong_shape", "[7]", "[2]"});
  check_error([&] { arange(3).set_requires_grad(); }, {"int64"});
  check_error([&] { x.grad().shape(); }, {"undefined"});
}

TEST_CASE("gradcheck finds a wrong gradient") {
  const Tensor x = randn({3}, {.dtype = DType::Float64}).set_requires_grad();
  CHECK(gradcheck([](const auto& in) { return in[0] * in[0]; }, {x}));
  check_error([&] { gradcheck([](const auto& in) { return in[0] * detach(in[0]); }, {x}); },
              {"gradcheck", "finite differences"});
}

TEST_CASE("an observer sees each op once in each direction") {
  struct Log final : Observer {
    void after(const OpCall& call, const Tensors& /*results*/) override {
      text += std::string(call.op.name()) + (call.is_backward ? "' " : " ");
    }
    std::string text;
  };
  const Tensor x = leaf({1, 2});
  Log log;  // NOLINT(misc-const-correctness): ops write to it.
  mean(exp(x)).backward();
  CHECK(log.text == "exp mean mean' exp' ");
}
