// Fused chains of layers against the same layers run one by one, whose ops have references.

#include <limits>
#include <random>
#include <spool/autograd/autograd.hpp>
#include <spool/core/memory.hpp>
#include <spool/nn/nn.hpp>
#include <support/checks.hpp>

namespace spool::test {
namespace {

nn::Sequential unfused(const nn::Sequential& model) {
  nn::Sequential copy = nn::clone(model);
  for (const auto& [path, module] : copy.named_modules()) {
    module->register_forward_pre_hook([](auto&... /*call*/) {});
  }
  return copy;
}

// The result, every gradient, and every buffer afterwards.
std::vector<Tensor> outcome(nn::Layer& model, const Tensor& x) {
  model.zero_grad();
  const Tensor input = clone(x).set_requires_grad();
  const Tensor y = model(input);
  sum(y * sin(reshape(arange(y.numel()), y.shape()))).backward();
  std::vector<Tensor> all{detach(y), input.grad()};
  for (const Tensor& parameter : model.parameters()) {
    if (parameter.requires_grad()) all.push_back(parameter.grad());
  }
  for (const Tensor& buffer : model.buffers()) all.push_back(clone(buffer));
  return all;
}

void check_same(const std::vector<Tensor>& actual, const std::vector<Tensor>& expected,
                double tolerance) {
  REQUIRE(actual.size() == expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    CAPTURE(i);
    check_close(actual[i], expected[i], tolerance);
  }
}

struct Drawn {
  nn::Sequential model;
  Tensor x;
};

Drawn draw(unsigned seed) {
  std::mt19937 random(seed);
  const auto among = [&](std::initializer_list<int64_t> values) {
    return values.begin()[random() % values.size()];
  };
  manual_seed(seed);
  int64_t channels = among({1, 3, 16});
  Drawn drawn{
      {}, randn({among({2, 5, 16, 19}), channels, among({17, 24}), 20}, {.dtype = DType::Float64})};
  for (int link = 0; link < 3; ++link) {
    const bool depthwise = among({0, 0, 1}) != 0;
    const int64_t outputs = depthwise ? channels : among({4, 13, 16});
    const int64_t kernel = among({1, 3, 3, 5});
    drawn.model.push_back(nn::Conv2d(channels, outputs, kernel,
                                     {.stride = among({1, 1, 1, 2}),
                                      .padding = kernel / 2,
                                      .groups = depthwise ? channels : 1,
                                      .bias = among({0, 1}) != 0}));
    channels = outputs;
    if (among({0, 0, 1}) != 0) drawn.model.push_back(nn::ReLU());
    if (link == 0 && among({0, 1}) != 0) drawn.model.push_back(nn::MaxPool2d(3, {2, 1}));
    if (among({0, 1, 1}) != 0) {
      drawn.model.push_back(nn::BatchNorm2d(channels, {.affine = among({0, 1, 1}) != 0}));
    }
    if (among({0, 1, 1}) != 0) drawn.model.push_back(nn::ReLU());
  }
  drawn.model.push_back(nn::Residual(
      nn::Sequential(nn::Conv2d(channels, channels, 3, {.padding = 1}), nn::BatchNorm2d(channels)),
      {}, among({0, 1}) != 0 ? Activation::ReLU : Activation::None));
  drawn.model.to(DType::Float64);
  const NoGrad untracked;
  for (const Tensor& parameter : drawn.model.parameters()) {
    if (parameter.dim() == 1) nn::init::normal(parameter);
  }
  return drawn;
}

TEST_CASE("random chains give what their layers give, training, evaluating and half frozen") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    auto [model, x] = draw(seed);
    if (seed % 4 == 3) model[0].set_requires_grad(false);
    nn::Sequential plain = unfused(model);
    for (const bool training : {true, false}) {
      model.train(training);
      plain.train(training);
      check_same(outcome(model, x), outcome(plain, x), 1e-8);
      const NoGrad untracked;
      check_close(model(x), plain(x), 1e-9);
    }
  }
}

TEST_CASE("a convolution that is max-pooled takes its weight's gradient from the maxima") {
  manual_seed(0);
  const auto check_chain = [](nn::Sequential model, const Shape& input) {
    CAPTURE(to_string(input));
    const Tensor x = randn(input, {.dtype = DType::Float64});
    model.to(DType::Float64);
    nn::Sequential plain = unfused(model);
    for_each_simd_target([&] { check_same(outcome(model, x), outcome(plain, x), 1e-10); });
  };
  check_chain(nn::Sequential{nn::Conv2d(1, 3, 4, {.padding = 2}), nn::ReLU(), nn::MaxPool2d(2)},
              {18, 1, 40, 37});
  check_chain(nn::Sequential{nn::Conv2d(11, 21, {3, 7}, {.stride = 2, .dilation = {2, 1}}),
                             nn::MaxPool2d(3, {.stride = 2, .padding = 1, .ceil_mode = true})},
              {3, 11, 30, 41});
  check_chain(nn::Sequential{nn::Conv1d(8, 5, 9, {.padding = 1}), nn::MaxPool1d(5)}, {4, 8, 90});
  check_chain(nn::Sequential{nn::Conv3d(4, 6, 2), nn::MaxPool3d(2)}, {2, 4, 7, 8, 9});
}

TEST_CASE("a depthwise filter passes its gradient through the norm before it") {
  manual_seed(0);
  for (const auto& [kernel, stride] : {std::pair{3, 1}, {3, 2}, {5, 1}, {7, 2}, {2, 3}}) {
    // One large image is shared out by pixels, and a batch of small ones by images.
    for (const Shape& input : {Shape{1, 2, 70, 61}, Shape{16, 2, 13, 12}}) {
      CAPTURE(kernel);
      CAPTURE(to_string(input));
      nn::Sequential model{
          nn::Conv2d(2, 21, 1), nn::BatchNorm2d(21), nn::ReLU(),
          nn::Conv2d(21, 21, kernel, {.stride = stride, .padding = kernel / 2, .groups = 21})};
      model.to(DType::Float64);
      nn::init::normal(model.at<nn::BatchNorm2d>(1).bias);
      const Tensor x = randn(input, {.dtype = DType::Float64});
      nn::Sequential plain = unfused(model);
      for_each_simd_target([&] { check_same(outcome(model, x), outcome(plain, x), 1e-8); });
    }
  }
}

TEST_CASE("a NaN that a depthwise filter strides over still reaches the norm's gradient") {
  nn::Sequential model(nn::Conv2d(2, 2, 1), nn::BatchNorm2d(2),
                       nn::Conv2d(2, 2, 1, {.stride = 2, .groups = 2}));
  model.eval();
  const Tensor x = ones({1, 2, 4, 4});
  x[0][0][1][1] = std::numeric_limits<float>::quiet_NaN();
  sum(model(x)).backward();
  CHECK(all(isnan(model.at<nn::BatchNorm2d>(1).weight.grad())).item<bool>());
}

TEST_CASE("a depthwise filter's two gradients are the same alone as together") {
  manual_seed(0);
  const Tensor x = randn({3, 19, 20, 17}).set_requires_grad();
  const Tensor weight = randn({19, 1, 5, 3}).set_requires_grad();
  const auto loss = [&] { return sum(square(conv2d(x, weight, {}, {.stride = 4, .groups = 19}))); };
  const std::vector<Tensor> together = grad({loss()}, {x, weight});
  check_close(grad(loss(), x), together[0]);
  check_close(grad(loss(), weight), together[1]);
}

TEST_CASE("inference takes a large batch in parts, with the same result") {
  manual_seed(0);
  const auto conv_norm = [](int64_t in) {
    return nn::Sequential{nn::Conv2d(in, 16, 1), nn::BatchNorm2d(16)};
  };
  nn::Sequential model{
      conv_norm(2), nn::ReLU(),
      nn::Residual(nn::Sequential{conv_norm(16), conv_norm(16)}, {}, Activation::ReLU)};
  const Tensor x = randn({67, 2, 45, 45}) + 1;
  const NoGrad untracked;
  model(x);  // Moves the running statistics.
  model.eval();
  check_close(model(x), unfused(model)(x));
}

TEST_CASE("chains give the same bits on any number of threads, on every target") {
  for (unsigned seed = 100; seed < 108; ++seed) {
    CAPTURE(seed);
    Drawn drawn = draw(seed);
    const Tensor expected = nn::clone(drawn.model)(drawn.x);
    drawn.model.to(DType::Float32);
    for_each_simd_target([&] {
      std::vector<Tensor> results[2];
      for (const int i : {0, 1}) {
        nn::Sequential copy = nn::clone(drawn.model);
        with_threads(1 + 2 * i, [&] { results[i] = outcome(copy, cast(drawn.x, DType::Float32)); });
      }
      CHECK(std::ranges::equal(results[0], results[1], identical));
      check_close(cast(results[0][0], DType::Float64), expected, 1e-4);
    });
  }
}

TEST_CASE("a chain has second derivatives, and can be checkpointed") {
  const auto penalty_gradients = [](nn::Layer& model, const Tensor& x) {
    const Tensor input = clone(x).set_requires_grad();
    const Tensor slope = grad({sum(square(model(input)))}, {input}, {.create_graph = true})[0];
    return grad({sum(square(slope))}, {model.parameters().front(), input});
  };
  for (unsigned seed = 200; seed < 206; ++seed) {
    Drawn drawn = draw(seed);
    nn::Sequential plain = unfused(drawn.model);
    check_same(penalty_gradients(drawn.model, drawn.x), penalty_gradients(plain, drawn.x), 1e-7);

    nn::Sequential& inner = drawn.model;
    inner.zero_grad();  // Marks it as trained, though the Lambda does not own it.
    nn::Lambda saving([&](const Tensor& x) { return checkpoint([&] { return inner(x); }); });
    const Tensor expected = outcome(plain, drawn.x)[1];
    check_close(outcome(saving, drawn.x)[1], expected, 1e-8);
    check_same(inner.buffers(), plain.buffers(), 1e-9);
  }
}

TEST_CASE("a frozen chain passes a graph of gradients on to its addend") {
  manual_seed(0);
  nn::Residual block(nn::Sequential{nn::Conv2d(3, 4, 1), nn::BatchNorm2d(4)},
                     nn::Sequential(nn::Conv2d(3, 4, 1)), Activation::ReLU);
  block.body.set_requires_grad(false);
  const Tensor x = randn({2, 3, 5, 5});
  const Tensor weight = block.skip.parameters()[0];
  check_close(grad(sum(square(block(x))), weight, {.create_graph = true}),
              grad(sum(square(block(x))), weight));
}

TEST_CASE("a frozen chain's input may be changed in place") {
  nn::Sequential model(nn::Conv2d(2, 2, 1), nn::BatchNorm2d(2));
  const Tensor leaf = randn({2, 2, 3, 3}).set_requires_grad();
  const auto gradient = [&](nn::Layer& layer) {
    const Tensor x = 2 * leaf;
    x += layer(x);
    leaf.set_grad({});
    sum(square(x)).backward();
    return leaf.grad();
  };
  model.set_requires_grad(false);
  nn::Sequential plain = unfused(model);
  check_close(gradient(model), gradient(plain));
  model.set_requires_grad(true);
  check_error([&] { gradient(model); }, {"changed in place"});
}

TEST_CASE("a chain keeps half of what its layers would") {
  nn::Sequential model;
  for (int i = 0; i < 8; ++i) {
    model.push_back(nn::Sequential(nn::Conv2d(8, 8, 1), nn::BatchNorm2d(8), nn::ReLU()));
  }
  const Tensor x = randn({4, 8, 32, 32});
  const int64_t before = memory_stats().live;
  const Tensor y = model(x);
  CHECK(memory_stats().live - before < 10 * x.numel() * 4);
}

TEST_CASE("a chain does not keep an input that the chain before it can make again") {
  manual_seed(0);
  nn::Sequential stem(nn::Conv2d(2, 8, 3), nn::MaxPool2d(2), nn::BatchNorm2d(8), nn::ReLU());
  nn::Sequential next(nn::Conv2d(8, 1, 3), nn::BatchNorm2d(1));
  const Tensor x = randn({5, 2, 66, 66});
  const std::vector<Tensor> weights{stem.parameters()[0], next.parameters()[0]};
  const auto gradients = [&](const Tensor& y, bool create_graph = false) {
    return grad({sum(sin(y))}, weights, {.create_graph = create_graph});
  };
  const int64_t before = memory_stats().live;
  const Tensor kept = next(clone(stem(x)));
  const int64_t with_input = memory_stats().live - before;
  const Tensor repeated = next(stem(x));
  CHECK(memory_stats().live - before - with_input <= with_input - 5 * 8 * 32 * 32 * 4);
  CHECK(std::ranges::equal(gradients(repeated), gradients(kept), identical));

  check_same(gradients(gradients(next(stem(x)), true)[1]),
             gradients(gradients(next(clone(stem(x))), true)[1]), 1e-5);
  const Tensor doubled = stem(x);
  detach(doubled) *= 2;
  CHECK(identical(gradients(next(doubled))[1], gradients(next(2 * stem(x)))[1]));
}

TEST_CASE("an error in a chain names its layer") {
  nn::Sequential model(nn::Conv2d(1, 4, 3), nn::BatchNorm2d(4), nn::ReLU(), nn::Conv2d(5, 4, 3));
  check_error([&] { model(ones({2, 1, 8, 8})); }, {"3 (Conv2d)", "4 channels"});
  check_error([&] { model(ones({1, 1, 3, 3})); }, {"1 (BatchNorm2d)", "more than one value"});
  CHECK(model.at<nn::BatchNorm2d>(1).num_batches_tracked.item<int64_t>() == 1);
}

TEST_CASE("a chain refuses a weight that changed before backward, and takes an empty batch") {
  nn::Sequential model(nn::Conv2d(1, 4, 3), nn::BatchNorm2d(4), nn::ReLU(), nn::Conv2d(4, 4, 3));
  sum(model(ones({0, 1, 8, 8}))).backward();
  check_values(model.at<nn::BatchNorm2d>(1).weight.grad(), {0, 0, 0, 0});
  const Tensor loss = sum(model(randn({2, 1, 8, 8})));
  nn::init::normal(model.at<nn::BatchNorm2d>(1).weight);
  check_error([&] { loss.backward(); }, {"changed in place"});
}

TEST_CASE("a Residual adds its two branches") {
  nn::Residual block{nn::Sequential(nn::Linear(3, 2)), nn::Sequential(nn::Linear(3, 2)),
                     Activation::ReLU};
  const Tensor x = randn({5, 3});
  check_close(block(x), relu(block.body(x) + block.skip(x)));
  CHECK(identical(nn::clone(block)(x), block(x)));
  CHECK(block.state_dict().contains("skip.0.bias"));
  check_close(nn::Residual(nn::Sequential(nn::Tanh()))(x), tanh(x) + x);
}

}  // namespace
}  // namespace spool::test
