// Anomaly mode, the profiler, dot and whole derivatives.

#include <cmath>
#include <spool/autograd/autograd.hpp>
#include <sstream>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;

TEST_CASE("anomaly mode names the op that first made a NaN") {
  const Tensor x = leaf({0, 1});
  const Tensor spoilt = log(x - 1);
  const Tensor unfilled = full({2}, NAN);
  {
    const DetectAnomaly guard;
    check_error([&] { exp(log(x - 1)); }, {"log: forward", "float32 [2]"});
    check_error([&] { log(cast(x, DType::BFloat16) - 1); }, {"log: forward", "bfloat16"});
    check_error([&] { sum(sqrt(x * 2) * 0).backward(); }, {"sqrt: backward", "input 0"});
    check_error([&] { zeros({2}) /= 0; }, {"operator/=", "NaN"});
    check_error([&] { x + spoilt; }, {"add", "input 1 already"});
    check_values(where(spoilt == spoilt, 1.0, x), {0, 1});
    check_values(exp(log(x)), {0, 1});
    unfilled[0] = 1;
  }
  CHECK(std::isnan(sum(log(x - 1)).item<float>()));
}

TEST_CASE("the profiler counts and times each op in each direction") {
  const Tensor x = leaf({1, 2});
  const Profiler profiler;
  sum(exp(exp(x))).backward();
  argmax(x);
  const std::vector<OpProfile> ops = profiler.ops();
  std::map<std::string, std::pair<int64_t, int64_t>> calls;
  for (const OpProfile& op : ops) {
    calls[op.name] = {op.forward.calls, op.backward.calls};
    CHECK((op.backward.calls > 0 || op.backward.seconds == 0));
  }
  const decltype(calls) expected{{"exp", {2, 2}}, {"sum", {1, 1}}, {"argmax", {1, 0}}};
  CHECK((calls == expected));
  CHECK(std::ranges::is_sorted(ops, std::greater<>(), &OpProfile::seconds));
  CHECK(ops[0].seconds() > 0);
  std::ostringstream table;
  table << profiler;
  CHECK(std::ranges::count(table.str(), '\n') == 4);
  CHECK(table.str().contains("\nargmax "));
}

TEST_CASE("dot shows each node once, with names, settings and shapes") {
  const Tensor w = leaf({1, 2});
  const Tensor row = reshape(w, {1, 2});
  CHECK(to_dot(row * row, {{"the \"w\"", w}}) == R"(digraph {
  node [shape=box];
  output [shape=plaintext];
  n0 -> output [label="[1, 2]"];
  n0 [label="mul"];
  n1 -> n0 [label="[1, 2]"];
  n1 -> n0 [label="[1, 2]"];
  n1 [label="reshape\nshape = [1, 2]"];
  n2 -> n1 [label="[2]"];
  n2 [label="the \"w\"", shape=ellipse];
}
)");
  check_error([] { to_dot(ones({1})); }, {"to_dot", "history"});
}

TEST_CASE("jacobian, hessian and jvp keep several inputs apart") {
  const Tensor a = leaf({1, 2});
  const Tensor b = a[1] + 1;  // Derivatives are partial, although b comes from a.
  const Tensor unused = ones({3});
  const auto f = [](const std::vector<Tensor>& in) { return in[0] * in[0] * in[1]; };
  const auto total = [&](const std::vector<Tensor>& in) { return sum(f(in)); };
  for (const bool create_graph : {false, true}) {
    const NoGrad also_here;
    const std::vector<Tensor> first = jacobian(f, {a, b, unused}, {create_graph});
    check_close(first[0], tensor<float>({6, 0, 0, 12}, {2, 2}));
    check_close(first[1], tensor<float>({1, 4}));
    check_close(first[2], zeros({2, 3}));
    CHECK(first[0].requires_grad() == create_graph);

    const auto second = hessian(total, {a, b, unused}, {create_graph});
    check_close(second[0][0], tensor<float>({6, 0, 0, 6}, {2, 2}));
    check_close(second[1][0], tensor<float>({2, 4}));
    check_close(second[2][0], zeros({3, 2}));

    const auto [y, slope] = jvp(f, {a, b}, {tensor<float>({1, -1}), ones({})}, {create_graph});
    check_values(concat({y, slope}), {3, 12, 7, -8});
    CHECK(y.requires_grad() == create_graph);
  }
  CHECK_FALSE(a.grad().defined());
}

TEST_CASE("the derivatives of constant and linear functions are zeros") {
  const auto constant = [](const Tensor&) { return ones({3}); };
  check_close(jacobian(constant, ones({2})), zeros({3, 2}));
  check_close(jvp(constant, ones({2}), ones({2})).product, zeros({3}));
  check_close(hessian([](const Tensor& x) { return sum(2 * x); }, ones({2})), zeros({2, 2}));
}
