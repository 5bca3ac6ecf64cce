// A linear layer computes its input again in backward, if a cheap op made it.

#include <spool/autograd/autograd.hpp>
#include <spool/core/memory.hpp>
#include <support/checks.hpp>

namespace spool::test {
namespace {

using Op = std::function<Tensor(const Tensor&)>;

struct Seeded {
  Seeded() { manual_seed(0); }
};

struct Layers : Seeded {
  // `between` sees the cheap op's result. A clone() there makes the linear layer keep it.
  Tensor run(const Op& cheap, const Op& between) const { return linear(between(cheap(x)), weight); }
  std::vector<Tensor> gradients(const Tensor& y, bool create_graph = false) const {
    return grad({sum(square(y))}, {x, weight}, {.create_graph = create_graph});
  }
  std::vector<Op> cheap_ops() const {
    return {[](const Tensor& t) { return gelu(t); }, [](const Tensor& t) { return silu(t); },
            [this](const Tensor& t) { return layer_norm(t, {200}, scale, shift); },
            [this](const Tensor& t) { return rms_norm(transpose(t, 0, 1), {200}, scale); }};
  }

  Tensor x = randn({10, 20, 200}).set_requires_grad();
  Tensor scale = randn({200}).set_requires_grad();
  Tensor shift = randn({200});
  Tensor weight = randn({3, 200}).set_requires_grad();
};

Tensor same(const Tensor& t) { return t; }
Tensor copied(const Tensor& t) { return clone(t); }

void check_identical(const std::vector<Tensor>& a, const std::vector<Tensor>& b) {
  CHECK(std::ranges::equal(a, b, identical));
}

TEST_CASE_FIXTURE(Layers,
                  "an activation's or a norm's result is not kept, and no gradient changes") {
  for (const Op& cheap : cheap_ops()) {
    const Tensor kept = run(cheap, copied);
    const int64_t before = memory_stats().live;
    const Tensor repeated = run(cheap, same);
    CHECK(memory_stats().live - before < x.numel());
    check_identical(gradients(repeated), gradients(kept));
  }
}

TEST_CASE_FIXTURE(Layers, "second derivatives pass through a repeated input") {
  for (const Op& cheap : cheap_ops()) {
    const auto second = [&](const Op& between) {
      return gradients(gradients(run(cheap, between), true)[1]);
    };
    const std::vector<Tensor> actual = second(same);
    const std::vector<Tensor> expected = second(copied);
    for (std::size_t i = 0; i < actual.size(); ++i) check_close(actual[i], expected[i]);
  }
}

TEST_CASE_FIXTURE(Layers, "a result that was changed by any means is kept as it is") {
  const std::vector<Op> changes{[](const Tensor& t) { return t *= 2; },
                                [](const Tensor& t) {
                                  const NoGrad untracked;
                                  t[1] = 5;
                                  return t;
                                },
                                [](const Tensor& t) {
                                  detach(t)[2].data<float>()[7] = 100;
                                  return t;
                                }};
  for (const Op& change : changes) {
    const Op then_copied = [&](const Tensor& t) { return clone(change(t)); };
    const Op cheap = cheap_ops()[0];
    check_identical(gradients(run(cheap, change)), gradients(run(cheap, then_copied)));
  }
}

TEST_CASE_FIXTURE(Layers, "later changes to what it is computed from give no other gradient") {
  const Op cheap = cheap_ops()[2];
  const auto of_weight = [&](const Tensor& y) { return grad(sum(square(y)), weight); };
  const Tensor expected = of_weight(run(cheap, copied));
  const auto change = [](const Tensor& t) {
    const NoGrad untracked;
    t *= 2;
  };
  SUBCASE("a parameter's is harmless") {
    const Tensor y = run(cheap, same);
    change(scale);
    change(shift);
    CHECK(identical(of_weight(y), expected));
  }
  SUBCASE("so is one through a pointer") {
    auto* elements = x.data<float>();
    const Tensor y = run(cheap, same);
    std::fill_n(elements, x.numel(), 0);
    CHECK(identical(of_weight(y), expected));
  }
  SUBCASE("any other is refused") {
    const Tensor y = run(cheap, same);
    change(x);
    check_error([&] { of_weight(y); }, {"linear", "layer_norm", "changed in place"});
  }
}

TEST_CASE_FIXTURE(Layers, "the cheap op may be freed or checkpointed apart from the linear layer") {
  const Op cheap = cheap_ops()[0];
  const Op head = [&](const Tensor& t) { return linear(t, weight); };
  const std::vector<Tensor> expected = gradients(run(cheap, copied));
  check_identical(gradients(head(checkpoint(cheap, x))), expected);
  check_identical(gradients(checkpoint(head, cheap(x))), expected);

  const Tensor hidden = cheap(x);
  const Tensor early = head(hidden);
  sum(hidden).backward();
  for (const Tensor& y : {early, head(hidden)}) {
    CHECK(identical(grad(sum(square(y)), weight), expected[1]));
  }
}

}  // namespace
}  // namespace spool::test
