#include <spool/io/onnx.hpp>
#include <spool/spool.hpp>

#include "io/onnx_forwards.hpp"
#include "support/checks.hpp"
#include "support/files.hpp"

namespace spool::test {
namespace {

using Function = std::function<Tensor(const Tensor&)>;

io::OnnxModel exported(const Function& function, const Tensor& example,
                       const io::OnnxExportOptions& options = {}) {
  const TempFolder folder;
  nn::Lambda layer(function);
  io::save_onnx(layer, example, folder / "model.onnx", options);
  return io::load_onnx(folder / "model.onnx");
}

void check_refused(const Function& function, const std::vector<std::string_view>& fragments,
                   const io::OnnxExportOptions& options = {}) {
  check_error([&] { exported(function, randn({4, 6}), options); }, fragments);
}

// Has each kind of op that a chain of convolutions fuses, and a skip that the file computes late.
struct Block : nn::Layer {
  Tensor forward(const Tensor& x) override {
    const Tensor y = body(x);
    return relu(y + skip(x));
  }
  nn::Sequential& body =
      child("body", nn::Sequential(nn::Conv2d(4, 4, 3, {.padding = 1}), nn::BatchNorm2d(4),
                                   nn::ReLU(), nn::Conv2d(4, 3, 1), nn::BatchNorm2d(3)));
  nn::Sequential& skip = child("skip", nn::Sequential(nn::Conv2d(4, 3, 1), nn::BatchNorm2d(3)));
};

nn::Sequential classifier() {
  return nn::Sequential(nn::Conv2d(2, 4, 2), nn::ReLU(), nn::MaxPool2d(2), Block(), nn::Flatten(),
                        nn::Linear(12, 5), nn::ReLU(), nn::Linear(5, 3));
}

struct Counter : nn::Layer {
  Tensor forward(const Tensor& x) override { return x + (calls += 1); }
  Tensor& calls = buffer("calls", zeros({}));
};

}  // namespace

TEST_CASE("every op that exports gives the same results at other batch sizes") {
  manual_seed(0);
  const TempFolder folder;
  for (Forward& forward : forwards()) {
    const auto run = [&](const Results& inputs) { return forward.run(inputs); };
    io::save_onnx(forward, run, {Forward::input(1)}, folder / "model.onnx");
    io::OnnxModel model = io::load_onnx(folder / "model.onnx");
    for (const int64_t batch : {1, 2, 9}) {
      const Results inputs{Forward::input(batch)};
      const Results expected = run(inputs);
      const Results actual = model.run(inputs);
      REQUIRE(actual.size() == expected.size());
      for (std::size_t i = 0; i < actual.size(); ++i) {
        INFO(forward.name, ", output ", i);
        CHECK(actual[i].dtype() == expected[i].dtype());
        check_close(cast(actual[i], DType::Float64), cast(expected[i], DType::Float64));
      }
    }
  }
}

TEST_CASE("a model that comes back from ONNX trains as the original does") {
  manual_seed(0);
  const TempFolder folder;
  nn::Sequential original = classifier();
  io::save_onnx(original, randn({1, 2, 5, 5}), folder / "model.onnx");
  io::OnnxModel copy = io::load_onnx(folder / "model.onnx");
  CHECK(to_string(copy.inputs()[0]) == "input: float32 [batch, 2, 5, 5]");
  CHECK(to_string(copy.outputs()[0]) == "output: float32 [batch, 3]");
  CHECK(copy.parameters().size() == original.parameters().size());

  copy.train();
  const Tensor x = randn({8, 2, 5, 5});
  const Tensor labels = randint(0, 3, {8});
  for (nn::Layer* model : std::array<nn::Layer*, 2>{&original, &copy}) {
    optim::SGD sgd(model->parameters(), {.lr = 0.1});
    for (int step = 0; step < 3; ++step) {
      sgd.zero_grad();
      cross_entropy((*model)(x), labels).backward();
      sgd.step();
    }
    model->eval();
  }
  for (const auto& [name, value] : copy.state_dict())
    check_close(value, original.state_dict().at(name));
  check_close(copy(x), original(x));

  io::save_onnx(copy, x, folder / "again.onnx");
  check_close(io::load_onnx(folder / "again.onnx")(x), original(x));
}

TEST_CASE("an export is of eval mode, and leaves the model and the generator as they were") {
  const TempFolder folder;
  nn::Sequential model(nn::Linear(3, 3), nn::Dropout(0.5), nn::BatchNorm1d(3));
  model[2].eval();
  const Tensor x = randn({4, 3});
  const RandomStream before = default_generator().state();
  io::save_onnx(model, x, folder / "model.onnx");
  CHECK(default_generator().state().index == before.index);
  CHECK((model.is_training() && model[1].is_training() && !model[2].is_training()));
  model.eval();
  check_close(io::load_onnx(folder / "model.onnx")(x), model(x));
}

TEST_CASE("inputs and outputs take names and batch axes") {
  const TempFolder folder;
  nn::LSTM lstm(3, 4);
  const auto forward = [&](const Results& in) {
    return Results{lstm(in[0] * in[1]).output, in[1]};
  };
  const Results examples{randn({5, 2, 3}), randn({3})};
  io::save_onnx(lstm, forward, examples, folder / "model.onnx",
                {.batch_axes = {1, {}},
                 .input_names = {"steps", "gain"},
                 .output_names = {"states", "same"}});
  io::OnnxModel model = io::load_onnx(folder / "model.onnx");
  CHECK(to_string(model.inputs()[0]) == "steps: float32 [5, batch, 3]");
  CHECK(to_string(model.outputs()[1]) == "same: float32 [3]");
  const Results inputs{randn({5, 1, 3}), randn({3})};
  check_close(model.run(inputs)[0], forward(inputs)[0]);

  const auto save_with = [&](const io::OnnxExportOptions& options) {
    return [&, options] { io::save_onnx(lstm, forward, examples, folder / "model.onnx", options); };
  };
  check_error(save_with({}), {"input_0 has a batch of 5", "input_1 one of 3"});
  check_error(save_with({.dynamic_batch = false, .input_names = {"a"}}), {"1 input names for 2"});
  check_error(save_with({.dynamic_batch = false, .input_names = {"a", "a"}}), {"called 'a'"});
  CHECK(folder.entries() == 1);
}

TEST_CASE("ops without an ONNX form are refused by name, all at once") {
  check_refused([](const Tensor& x) { return lgamma(cumprod(x, 1)); }, {"cumprod; lgamma"});
  check_refused([](const Tensor& x) { return dropout(x); }, {"dropout"});
  check_refused([](const Tensor& x) { return x + randn({6}); }, {"randn"});
  check_refused([](const Tensor& x) -> Tensor { return x[x > 0]; }, {"nonzero"});
  check_refused([](const Tensor& x) { return avg_pool1d(x, 2, {.divisor_override = 3}); },
                {"avg_pool1d with divisor_override"});
  check_refused(
      [](const Tensor& x) {
        return rnn_tanh(reshape(transpose(x), {3, 2, -1}), {}, {ones({1, x.size(0)}), ones({1, 1})},
                        {.lengths = tensor({1, 2})})
            .h;
      },
      {"rnn_tanh with lengths"});
  check_refused(
      [](const Tensor& x) {
        const Tensor y = zeros_like(x);
        y[1] = x[0];
        return y;
      },
      {"a write to part of a tensor"});

  // Unless no output needs them, or they do not depend on the input.
  const auto harmless = [](const Tensor& x) { return lgamma(x), x * lgamma(full({}, 4.0)); };
  check_values(exported(harmless, ones({2}))(ones({1})), {std::log(6)});
}

TEST_CASE("a write through data() is not lost") {
  const auto by_table = [](const Tensor& x) {
    const Tensor table = zeros({2});
    table.data<float>()[1] = 5;
    return x + table;
  };
  check_values(exported(by_table, ones({1, 2}))(ones({1, 2})), {1, 6});
  check_refused(
      [](const Tensor& x) {
        const Tensor y = 2 * x;
        y.data<float>()[0] = 7;
        return y;
      },
      {"a write to part of a tensor"});
}

TEST_CASE("a number that is read out of an integer input is refused") {
  const auto by_length = [](const Tensor& x) { return arange(max(x).item<int64_t>()); };
  for (const bool dynamic_batch : {true, false}) {
    check_error([&] { exported(by_length, tensor({1, 4, 2}, {1, 3}), {dynamic_batch}); },
                {"item()"});
  }
}

TEST_CASE("a graph that would be wrong for a batch of one is refused") {
  const auto bare = [](const Tensor& x) { return squeeze(sum(x, 1, true)); };
  check_refused(bare, {"batch of one", "'output' is float32 [1], not float32 []", "squeeze()"});
  check_refused([](const Tensor& x) { return squeeze(x, 0); }, {"batch of one"});
  check_refused([](const Tensor& x) { return flip(squeeze(x), 0); }, {"batch of one"});
  check_refused([](const Tensor& x) { return x.size(0) == 1 ? x : x - mean(x, 0); },
                {"batch of one", "other values"});
  CHECK(exported(bare, ones({1, 6}), {.dynamic_batch = false})(ones({1, 6})).dim() == 0);

  // Unless the results come out the same, or the model itself takes no such batch.
  const auto restored = [&](const Tensor& x) { return reshape(bare(x), {-1, 1}); };
  check_values(exported(restored, ones({4, 6}))(ones({1, 6})), {6});
  const auto second = [](const Tensor& x) { return x[1]; };
  check_values(exported(second, ones({4, 1}))(tensor<float>({3, 5}, {2, 1})), {5});
}

TEST_CASE("what tracing cannot generalise is refused") {
  const auto by_value = [](const Tensor& x) { return x / max(x).item<double>(); };
  check_refused(by_value, {"a value given to div", "item()"});
  check_refused(by_value, {"item()"}, {.dynamic_batch = false});
  check_error(
      [&] { exported([](const Tensor& x) { return x + mean(x).item<double>(); }, zeros({1, 3})); },
      {"item()"});
  check_refused([](const Tensor& x) { return x.size(0) > 2 ? relu(x) : tanh(x); },
                {"the sequence of ops"});
  check_refused([](const Tensor& x) { return flatten(matmul(x, transpose(x))); },
                {"reshape", "batch size"});
  check_refused([](const Tensor& x) { return slice(x, 0, 0, 8); }, {"slice", "batch size"});
  check_refused([](const Tensor& x) { return slice(x, 0, {}, {}, 8); }, {"slice", "batch size"});
  check_refused([](const Tensor& x) { return split(x, 32)[0]; }, {"split", "batch size"});
  check_refused([](const Tensor& x) { return tensor_split(x, {32})[0]; }, {"split", "batch size"});
  const auto rolled = [](const Tensor& x) { return roll(x, 43, 0); };
  const Tensor many = randn({50, 1});
  check_close(exported(rolled, ones({2, 1}))(many),
              concat({slice(many, 0, 7), slice(many, 0, 0, 7)}));
  check_values(
      exported([](const Tensor& x) { return slice(x, 1, -8); }, ones({1, 1}))(ones({2, 1})),
      {1, 1});

  const auto by_size = [](const Tensor& x) { return reshape(x, {4, 2, 3}); };
  check_refused(by_size, {"with a batch of 2", "dynamic_batch = false"});
  io::OnnxModel fixed = exported(by_size, ones({4, 6}), {.dynamic_batch = false});
  CHECK(to_string(fixed.outputs()[0]) == "output: float32 [4, 2, 3]");

  const TempFolder folder;
  Counter counter;
  check_error([&] { io::save_onnx(counter, ones({2}), folder / "model.onnx"); }, {"changes calls"});
  CHECK(folder.entries() == 0);
}

}  // namespace spool::test
