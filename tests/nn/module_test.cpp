#include <nn/models.hpp>
#include <spool/optim/sgd.hpp>
#include <support/checks.hpp>
#include <thread>

namespace spool::test {
namespace {

using namespace models;

struct TwoWay : nn::Callable<TwoWay> {
  nn::Linear& fc = child("fc", nn::Linear(2, 2));
  std::pair<Tensor, std::vector<Tensor>> forward(const Tensor& a, const Tensor& b, int factor) {
    return {fc(a) * factor, {a + b, b}};
  }
};

TEST_CASE("a module lists what it registered, by path and in order") {
  Net net;
  CHECK(names_of(net.named_parameters()) ==
        Names{"encoder.0.weight", "encoder.2.gain", "encoder.2.fc.weight", "encoder.2.fc.bias"});
  CHECK(names_of(net.named_buffers()) == Names{"encoder.2.shift", "encoder.2.mask"});
  CHECK(names_of(net.named_children()) == Names{"encoder", "drop"});
  CHECK(names_of(net.named_modules()) ==
        Names{"", "encoder", "encoder.0", "encoder.1", "encoder.2", "encoder.2.fc", "drop"});
  CHECK(names_of(net.state_dict()) == Names{"encoder.0.weight", "encoder.2.fc.bias",
                                            "encoder.2.fc.weight", "encoder.2.gain",
                                            "encoder.2.shift"});
  CHECK(net.type_name() == "Net");
}

TEST_CASE("names must be unique and have no dot") {
  nn::Sequential layers;
  layers.push_back("a", nn::ReLU());
  check_error([&] { layers.push_back("a", nn::ReLU()); }, {"Sequential", "\"a\"", "taken"});
  check_error([&] { layers.push_back("a.b", nn::ReLU()); }, {"\"a.b\"", "dot"});
  CHECK(layers.size() == 1);
}

TEST_CASE("modules move with their children, and never copy") {
  static_assert(!std::is_copy_constructible_v<Net> && !std::is_copy_constructible_v<nn::ReLU>);
  auto first = std::make_unique<Net>();
  first->eval();
  const Tensor x = randn({4, 2});
  const Tensor expected = (*first)(x);
  Net moved = std::move(*first);
  first.reset();
  CHECK(identical(moved(x), expected));

  moved.encoder = nn::Sequential(nn::Linear(2, 5));
  CHECK(moved.encoder[0].path() == "encoder.0");
  CHECK(moved(x).shape() == Shape{4, 5});
}

TEST_CASE("train and eval reach every layer") {
  Net net;
  const Tensor x = randn({50, 2});
  CHECK_FALSE(identical(net(x), net(x)));
  net.eval();
  CHECK(identical(net(x), net(x)));
  CHECK_FALSE(net.encoder.push_back(nn::Dropout()).is_training());
  net.train();
  CHECK(net.encoder[-1].is_training());
}

TEST_CASE("an error names the path of the innermost layer, once") {
  nn::Sequential model;
  model.push_back("net", Net()).encoder.at<Block>(2).fc.weight = ones({3, 7});
  try {
    model(ones({1, 2}));
    FAIL("no error");
  } catch (const Error& error) {
    CHECK(std::string(error.what()).starts_with("net.encoder.2.fc (Linear): linear: input [1, 3]"));
  }
  check_error([] { TwoWay()(ones({2}), ones({3}), 1); }, {"TwoWay: add"});
}

TEST_CASE("frozen parameters get no gradient and no update") {
  Net net;
  optim::SGD sgd(net.parameters(), {.lr = 1, .weight_decay = 1});
  auto& frozen = net.encoder.at<nn::Linear>(0);
  const Tensor before = clone(detach(frozen.weight));
  frozen.set_requires_grad(false);
  sum(net(randn({4, 2}))).backward();
  sgd.step();
  CHECK_FALSE(frozen.weight.grad().defined());
  CHECK(identical(frozen.weight, before));

  frozen.set_requires_grad();
  net.zero_grad();
  CHECK_FALSE(net.encoder.at<Block>(2).gain.grad().defined());
  sum(net(randn({4, 2}))).backward();
  sgd.step();
  CHECK_FALSE(identical(frozen.weight, before));
}

TEST_CASE("a shared weight is stepped once, loads under both names and stays shared") {
  Tied tied;
  CHECK(tied.parameters().size() == 3);
  optim::SGD sgd({tied.first.weight, tied.second.weight}, {.lr = 0.5});
  sum(tied(ones({1, 2}))).backward();
  const Tensor expected = detach(tied.first.weight - 0.5 * tied.first.weight.grad());
  sgd.step();
  check_close(tied.second.weight, expected);

  Tied other;
  StateDict state = tied.state_dict();
  CHECK(state.size() == 4);
  other.load_state_dict(state);
  CHECK(other.first.weight.is_same(other.second.weight));
  check_close(other.first.weight, expected);

  state["second.weight"] = zeros({2, 2});
  check_error([&] { other.load_state_dict(state); }, {"second.weight", "first.weight", "tied"});
}

TEST_CASE("a load lists every mismatch and changes nothing") {
  Net net;
  net.eval();
  const Tensor x = randn({4, 2});
  const Tensor before = net(x);
  StateDict state = Net().state_dict();
  state["encoder.0.weight"] = ones({2, 3});
  state["encoder.2.shift"] = ones({3}, DType::Int64);
  state["extra"] = ones({1});
  state.erase("encoder.2.gain");
  check_error([&] { net.load_state_dict(state); },
              {"encoder.0.weight is float32 [2, 3], but should be float32 [3, 2]",
               "encoder.2.shift is int64", "extra is unexpected", "encoder.2.gain is missing"});
  check_error([&] { net.load_state_dict(state, {.strict = false}); }, {"encoder.0.weight"});
  CHECK(identical(net(x), before));

  const auto keys = net.encoder[2].load_state_dict(
      {{"gain", full({1}, 5.0, DType::Float64)}, {"extra", ones({1})}}, {.strict = false});
  CHECK(keys.missing_keys == Names{"fc.bias", "fc.weight", "shift"});
  CHECK(keys.unexpected_keys == Names{"extra"});
  check_values(net.encoder.at<Block>(2).gain, {5});
}

TEST_CASE("a module can load its own tensors under other names") {
  nn::Sequential net(nn::Linear(2, 2), nn::Linear(2, 2));
  StateDict state = net.state_dict();
  const Tensor first = clone(state["0.weight"]);
  const Tensor second = clone(state["1.weight"]);
  std::swap(state["0.weight"], state["1.weight"]);
  net.load_state_dict(state);
  CHECK(identical(net.at<nn::Linear>(0).weight, second));
  CHECK(identical(net.at<nn::Linear>(1).weight, first));
}

TEST_CASE("a load or a step between forward and backward is noticed") {
  Tied net;
  Tensor loss = sum(net(ones({1, 2})));
  net.load_state_dict(Tied().state_dict());
  check_error([&] { loss.backward(); }, {"linear", "changed in place"});

  optim::SGD sgd(net.parameters());
  sum(net(ones({1, 2}))).backward();
  loss = sum(net(ones({1, 2})));
  sgd.step();
  check_error([&] { loss.backward(); }, {"linear", "changed in place"});
}

TEST_CASE("to() converts in place, under an optimizer that is already running") {
  Net net;
  net.eval();
  optim::SGD sgd(net.parameters(), {.lr = 0.1, .momentum = 0.9});
  const Tensor x = randn({4, 2});
  sum(net(x)).backward();
  sgd.step();
  const Tensor before = net(x);

  net.to(DType::Float64);
  const Block& block = net.encoder.at<Block>(2);
  CHECK(block.mask.dtype() == DType::Float64);
  check_close(net(cast(x, DType::Float64)), before);
  const Tensor expected = detach(block.gain - 0.1 * 1.9 * block.gain.grad());
  sgd.step();
  check_close(block.gain, expected, 1e-12);
  sum(net(cast(x, DType::Float64))).backward();
  check_error([&] { net.to(DType::Int64); }, {"Net", "int64"});
}

TEST_CASE("hooks see calls, may replace outputs, and can be removed") {
  nn::Identity layer;
  Names events;
  nn::HookHandle before = layer.register_forward_pre_hook(
      [&](nn::Module& module, const Tensors& /*inputs*/) { events.push_back(module.type_name()); });
  nn::HookHandle once;
  once = layer.register_forward_hook([&](nn::Module&, const Tensors& inputs, Tensors& outputs) {
    outputs[0] = outputs[0] + inputs[0];
    once.remove();
  });
  nn::Sequential net(std::move(layer));
  check_values(net(ones({1})), {2});
  check_values(net(ones({1})), {1});
  before.remove();
  before.remove();
  net(ones({1}));
  CHECK(events == Names{"Identity", "Identity"});
}

TEST_CASE("hooks work on any signature") {
  TwoWay net;
  net.register_forward_hook([](nn::Module&, const Tensors& inputs, Tensors& outputs) {
    CHECK(inputs.size() == 2);
    CHECK(outputs.size() == 3);
    outputs[2] = -outputs[2];
  });
  const auto [scaled, rest] = net(ones({2}), full({2}, 4.0), 0);
  check_values(scaled, {0, 0});
  check_values(rest[0], {5, 5});
  check_values(rest[1], {-4, -4});
}

TEST_CASE("eight threads run one model in eval mode") {
  Net net;
  net.eval();
  const Tensor inputs = randn({8, 5, 2});
  std::vector<Tensor> outputs(8);
  std::vector<std::thread> threads(8);
  for (int i = 0; i < 8; ++i) {
    threads[i] = std::thread([&, i] {
      const GradMode some_record(i % 2 == 0);
      for (int repeat = 0; repeat < 200; ++repeat) outputs[i] = net(inputs[i]);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (int i = 0; i < 8; ++i) CHECK(identical(outputs[i], net(inputs[i])));
}

}  // namespace
}  // namespace spool::test
