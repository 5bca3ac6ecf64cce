#include <spool/autograd/observer.hpp>
#include <spool/nn/nn.hpp>
#include <sstream>
#include <support/checks.hpp>

namespace spool::test {
namespace {

// The ops that a call runs, as "conv2d relu".
std::string ops_of(nn::Layer& layer, const Tensor& x) {
  struct : Observer {
    void before(const OpCall& call) override {
      names += (names.empty() ? "" : " ") + std::string(call.op.name());
    }
    std::string names;
  } observer;
  layer(x);
  return observer.names;
}

void ignore(nn::Module& /*module*/, const Tensors& /*inputs*/) {}

struct Branching : nn::Callable<Branching> {
  nn::ModuleList<nn::Linear>& trunk = child(
      "trunk", nn::ModuleList<nn::Linear>(2, [](int64_t i) { return nn::Linear(2 + i, 3 + i); }));
  nn::ModuleDict<>& heads = child("heads", nn::ModuleDict<>());

  Branching() {
    heads.insert("wide", nn::Linear(4, 400));
    heads.insert("noisy", nn::Dropout());
  }
  Tensor forward(Tensor x, std::string_view head) {
    for (nn::Linear& layer : trunk) x = layer(x);
    return heads[head](x);
  }
};

TEST_CASE("lists and dictionaries register what they hold") {
  Branching net;
  CHECK(net.state_dict().contains("trunk.1.bias"));
  CHECK(net.heads.keys() == std::vector<std::string>{"wide", "noisy"});
  CHECK(net.heads.contains("noisy"));
  CHECK_FALSE(net.heads.contains("absent"));
  const Tensor x = randn({5, 2});
  sum(net(x, "wide")).backward();
  CHECK(net.trunk[-2].weight.grad().defined());
  CHECK(identical(nn::clone(net)(x, "wide"), net(x, "wide")));
  CHECK(identical(nn::clone(net.trunk)[0](x), net.trunk[0](x)));
  CHECK(nn::clone(net.heads)["wide"].as<nn::Linear>().bias.numel() == 400);

  check_error([&] { net(x, "absent"); }, {"ModuleDict", "\"absent\"", "[wide, noisy]"});
  check_error([&] { net(ones({3}), "wide"); }, {"trunk.0 (Linear)"});
  check_error([&] { net.trunk[2]; }, {"ModuleList", "index 2"});
  check_error([&] { net.heads.insert("wide", nn::ReLU()); }, {"\"wide\"", "taken"});
  CHECK(net.heads.size() == 2);
}

TEST_CASE("a summary shows shapes and counts, and leaves the model as it was") {
  Branching net;
  net.trunk[0].set_requires_grad(false);
  net.trunk.eval();
  CHECK(nn::summary(net, [&] { net(ones({5, 2}), "wide"); }) ==
        "module               output    parameters\n"
        "Branching            [5, 400]       2,025\n"
        "  trunk: ModuleList                    25\n"
        "    0: Linear        [5, 3]             9\n"
        "    1: Linear        [5, 4]            16\n"
        "  heads: ModuleDict                 2,000\n"
        "    wide: Linear     [5, 400]       2,000\n"
        "    noisy: Dropout\n"
        "2,025 parameters, 2,016 trainable\n");
  CHECK(net.heads["noisy"].is_training());
  CHECK_FALSE(net.trunk[1].is_training());

  nn::BatchNorm1d norm(2);
  nn::summary(norm, ones({3, 2}));
  check_error([&] { nn::summary(norm, ones({3})); }, {"BatchNorm1d"});
  check_values(norm.running_mean, {0, 0});
  CHECK(norm.is_training());
  CHECK_FALSE(norm.has_hooks());
  std::ostringstream printed;
  printed << norm;
  CHECK(printed.str().ends_with(" 4\n4 parameters, 4 trainable\n"));
}

TEST_CASE("a Sequential is built in a loop, with functions, and indexed") {
  nn::Sequential net;
  check_values(net(ones({1})), {1});
  for (int i = 2; i <= 40; ++i) net.push_back([i](const Tensor& x) { return x + i; });
  net.push_back("last", nn::ReLU());
  check_values(net(ones({1})), {820});
  CHECK(net[-1].path() == "last");
  check_error([&] { net[40]; }, {"Sequential", "index 40", "40 modules"});
  check_error([&] { net.at<nn::Linear>(0); }, {"Lambda", "not a Linear"});
}

TEST_CASE("fusion changes neither outputs nor gradients") {
  manual_seed(0);
  nn::Sequential fused(nn::Conv2d(2, 4, 3), nn::ReLU(), nn::MaxPool2d(2),
                       nn::Sequential(nn::Conv2d(4, 4, 1), nn::BatchNorm2d(4)),
                       nn::Sequential(nn::ReLU(), nn::Conv2d(4, 3, 2)), nn::ReLU(), nn::Flatten(),
                       nn::Linear(12, 5), nn::ReLU());
  nn::Sequential plain = nn::clone(fused);
  for (const auto& [name, module] : plain.named_modules())
    module->register_forward_pre_hook(ignore);

  const Tensor x = randn({6, 2, 8, 8});
  const Tensor upstream = randn({6, 5});
  const Tensor y = fused(x);
  const Tensor expected = plain(x);
  CHECK(identical(y, expected));
  y.backward(upstream);
  expected.backward(upstream);
  for (std::size_t i = 0; i < plain.parameters().size(); ++i) {
    check_close(fused.parameters()[i].grad(), plain.parameters()[i].grad(), 1e-6);
  }

  CHECK(ops_of(fused, x).starts_with("conv2d max_pool2d relu conv2d batch_norm conv2d "));
  CHECK(ops_of(fused, x).ends_with(" linear"));
  CHECK(ops_of(plain, x).starts_with("conv2d relu max_pool2d conv2d batch_norm relu conv2d relu"));
}

TEST_CASE("fusion steps aside for hooks and subclasses") {
  struct Negated : nn::Linear {
    using Linear::Linear;
    Tensor forward(const Tensor& x) override { return -Linear::forward(x); }
  };
  struct Squashing : nn::ReLU {
    Tensor forward(const Tensor& x) override { return tanh(x); }
  };
  const Tensor x = ones({1, 2});
  nn::Sequential subclasses(Negated(2, 2), nn::ReLU(), nn::Linear(2, 2), Squashing());
  CHECK(ops_of(subclasses, x) == "linear neg relu linear tanh");

  nn::Sequential net(nn::Sequential(nn::Linear(2, 2)), nn::ReLU());
  for (const auto& [name, module] : net.named_modules()) {
    nn::HookHandle hook = module->register_forward_pre_hook(ignore);
    CHECK(ops_of(net, x) == (name.empty() ? "linear" : "linear relu"));
    hook.remove();
  }
  check_error([&] { net(ones({1, 3})); }, {"0.0 (Linear): linear"});
}

}  // namespace
}  // namespace spool::test
