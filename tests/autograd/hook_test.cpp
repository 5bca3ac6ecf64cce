#include <spool/autograd/autograd.hpp>
#include <support/checks.hpp>

namespace spool::test {
namespace {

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

}  // namespace
}  // namespace spool::test
