#include <cmath>
#include <spool/autograd/autograd.hpp>
#include <spool/nn/nn.hpp>
#include <support/checks.hpp>

namespace spool::test {
namespace {

namespace init = nn::init;

// Checks the second and fourth moments, which tell uniform (kurtosis 1.8) from normal (3).
void check_moments(const Tensor& values, double variance, double kurtosis) {
  const Tensor squares = values * values / variance;
  CHECK(std::abs(mean(values).item<double>()) < 0.1 * std::sqrt(variance));
  CHECK(mean(squares).item<double>() == doctest::Approx(1).epsilon(0.04));
  CHECK(mean(squares * squares).item<double>() == doctest::Approx(kurtosis).epsilon(0.1));
}

TEST_CASE("Linear and Conv2d start as in PyTorch") {
  manual_seed(0);
  const nn::Linear linear(25, 2000);
  CHECK(linear.weight.shape() == Shape{2000, 25});
  check_moments(linear.weight, 1.0 / 25 / 3, 1.8);
  check_moments(linear.bias, 1.0 / 25 / 3, 1.8);

  const nn::Conv2d conv(12, 2000, {2, 3}, {.groups = 2});
  CHECK(conv.weight.shape() == Shape{2000, 6, 2, 3});
  check_moments(conv.weight, 1.0 / 36 / 3, 1.8);
  check_moments(conv.bias, 1.0 / 36 / 3, 1.8);
  CHECK_FALSE(nn::Conv2d(1, 1, 1, {.bias = false}).bias.defined());
}

TEST_CASE("initialisers give the variances of their papers") {
  manual_seed(0);
  const Tensor w = empty({100, 20, 3, 3}).set_requires_grad();  // Fan-in 180, fan-out 900.
  check_moments(init::xavier_uniform(w, 2), 4 * 2.0 / 1080, 1.8);
  check_moments(init::xavier_normal(w), 2.0 / 1080, 3);
  check_moments(init::kaiming_uniform(w, {.a = 1}), 1.0 / 180, 1.8);
  check_moments(init::kaiming_normal(w), 2.0 / 180, 3);
  check_moments(init::kaiming_normal(
                    w, {.mode = init::FanMode::FanOut, .nonlinearity = init::Nonlinearity::Tanh}),
                25.0 / 9 / 900, 3);
  check_moments(init::lecun_uniform(w), 1.0 / 180, 1.8);
  check_moments(init::lecun_normal(w), 1.0 / 180, 3);
  check_moments(init::normal(w, 5, 2) - 5, 4, 3);
  check_values(init::ones(empty({2})), {1, 1});
  CHECK(w.is_leaf());
  CHECK(init::kaiming_normal(empty({0, 3})).numel() == 0);

  check_error([] { init::xavier_normal(empty({3})); }, {"xavier_normal", "[3]", "two axes"});
  check_error([] { init::uniform(empty({3}), 2, 1); }, {"init::uniform", "[2, 1]"});
  check_error([] { init::normal(empty({3}, DType::Int64)); }, {"init::normal", "int64"});
}

TEST_CASE("a truncated normal is cut at values, not at multiples of its deviation") {
  manual_seed(0);
  const Tensor w = empty({20000});
  check_moments(init::trunc_normal(w, 0, 0.02), 0.02 * 0.02, 3);
  init::trunc_normal(w, 1, 2, 1, 3);
  CHECK(min(w).item<double>() >= 1);
  CHECK(max(w).item<double>() <= 3);
  // The mean of a standard normal on [0, 1] is (pdf(0) - pdf(1)) / (cdf(1) - cdf(0)).
  check_values(mean(w), {1 + 2 * 0.45986}, 0.01);
  check_error([&] { init::trunc_normal(w, 0, 1, 2, 2); }, {"trunc_normal", "[2, 2]"});
}

TEST_CASE("orthogonal weights have orthonormal rows or columns, of either sign") {
  manual_seed(0);
  const Tensor wide = flatten(init::orthogonal(empty({2, 3, 2}), 2), 1);
  check_values(matmul(wide, transpose(wide)), {4, 0, 0, 4});
  const Tensor tall = init::orthogonal(empty({5, 2}, DType::Float64));
  check_values(matmul(transpose(tall), tall), {1, 0, 0, 1}, 1e-12);

  double corners = 0;
  for (int i = 0; i < 100; ++i) corners += init::orthogonal(empty({2, 2})).at<double>(0, 0);
  CHECK(std::abs(corners) < 25);
}

TEST_CASE("layers pass their options to their ops") {
  const Tensor x = randn({2, 4, 7, 6});
  nn::Conv2d conv(4, 6, 3, {.stride = {2, 1}, .padding = {1, 2}, .dilation = 2, .groups = 2});
  const Tensor expected = conv2d(x, conv.weight, conv.bias,
                                 {.stride = {2, 1}, .padding = {1, 2}, .dilation = 2, .groups = 2});
  CHECK(identical(conv(x), expected));
  CHECK(identical(nn::clone(conv)(x), expected));
  CHECK(identical(nn::clone(nn::MaxPool2d(3, {.stride = 2, .ceil_mode = true}))(x),
                  max_pool2d(x, 3, {.stride = 2, .ceil_mode = true})));
  CHECK(identical(nn::clone(nn::AvgPool2d({2, 3}, {.padding = 1}))(x),
                  avg_pool2d(x, {2, 3}, {.padding = 1})));
  CHECK(identical(nn::clone(nn::AdaptiveAvgPool2d(2))(x), adaptive_avg_pool2d(x, 2)));
  CHECK(identical(nn::Sigmoid()(x), sigmoid(x)));
  CHECK(nn::Flatten()(x).shape() == Shape{2, 168});
  CHECK(nn::clone(nn::Flatten(0, 1))(x).shape() == Shape{8, 7, 6});
}

TEST_CASE("bad options of layers are errors at construction") {
  check_error([] { nn::Linear(-1, 2); }, {"Linear", "in_features is -1"});
  check_error([] { nn::Conv2d(3, 4, 3, {.groups = 2}); }, {"Conv2d", "divisible by groups 2"});
  check_error([] { nn::Conv2d(3, 4, 0); }, {"Conv2d", "kernel_size is 0"});
  check_error([] { nn::Conv2d(3, 4, 3, {.stride = {1, 1, 1}}); }, {"stride is [1, 1, 1]"});
  check_error([] { nn::Conv2d(3, 4, 3, {.padding = -1}); }, {"padding is -1"});
  check_error([] { nn::BatchNorm2d(0); }, {"BatchNorm", "num_features is 0"});
  check_error([] { nn::BatchNorm2d(1, {.eps = -1}); }, {"eps is -1"});
  check_error([] { nn::BatchNorm2d(1, {.momentum = 2}); }, {"momentum is 2"});
  check_error([] { nn::MaxPool2d(2, {.padding = 2}); }, {"MaxPool2d", "half"});
  check_error([] { nn::AvgPool2d(2, {.stride = 0}); }, {"AvgPool2d", "stride is 0"});
  check_error([] { nn::AdaptiveAvgPool2d(-1); }, {"output_size is -1"});
  check_error([] { nn::Dropout(1.5); }, {"Dropout", "p is 1.5"});
  check_error([] { nn::Dropout(std::nan("")); }, {"Dropout", "nan"});
}

TEST_CASE("batch norm tracks statistics in training, and uses them in eval mode") {
  const Tensor x = tensor<float>({1, 3}, {2, 1});  // Mean 2, variance 1, or 2 if unbiased.
  nn::BatchNorm1d norm(1);
  check_values(norm(x), {-1, 1});
  check_values(norm.running_mean, {0.2});
  check_values(norm.running_var, {1.1});
  norm.eval();
  check_values(norm(x), {0.8 / std::sqrt(1.1), 2.8 / std::sqrt(1.1)});
  CHECK(norm.num_batches_tracked.item<int64_t>() == 1);

  nn::BatchNorm1d reloaded(1);
  reloaded.load_state_dict(norm.state_dict());
  reloaded.eval();
  CHECK(identical(reloaded(x), norm(x)));

  nn::BatchNorm1d even(1, {.momentum = std::nullopt});
  for (const int scale : {1, 2, 6}) even(x * scale);
  check_values(even.running_mean, {6});

  nn::BatchNorm1d bare(1, {.affine = false, .track_running_stats = false});
  bare.eval();
  CHECK(bare.state_dict().empty());
  check_values(bare(x), {-1, 1});
}

TEST_CASE("batch norm refuses a bad batch, and keeps its statistics") {
  nn::BatchNorm1d norm(3);
  check_error([&] { norm(ones({1, 3})); }, {"BatchNorm1d", "[1, 3]"});
  check_error([&] { norm(ones({2, 4})); }, {"[2, 4]", "3 channels"});
  check_values(norm.running_mean, {0, 0, 0});
  CHECK(norm.num_batches_tracked.item<int64_t>() == 0);
  check_error([] { nn::BatchNorm2d(3)(ones({2, 3, 4})); }, {"BatchNorm2d", "4 axes"});
  CHECK(nn::BatchNorm3d(3)(ones({2, 3, 1, 2, 2})).dim() == 5);
}

TEST_CASE("a gradient hook outlasts freezing and conversion, until it is removed") {
  nn::Linear layer(2, 1);
  auto hook = register_hook(layer.weight, [](const Tensor& grad) { return grad * 3; });
  const Tensor pending = sum(layer(ones({2})));
  layer.set_requires_grad(false);
  layer.set_requires_grad(true);
  pending.backward();
  check_values(layer.weight.grad(), {3, 3});

  layer.to(DType::Float64);
  const Tensor x = ones({2}, DType::Float64);
  check_values(grad(sum(layer(x)), layer.weight), {3, 3});
  hook.remove();
  check_values(grad(sum(layer(x)), layer.weight), {1, 1});
}

TEST_CASE("a view from before a conversion refuses a recorded write") {
  nn::Linear layer(2, 2);
  layer.set_requires_grad(false);
  const Tensor row = layer.weight[0];
  layer.to(DType::Float64);
  check_error([&] { row += ones({2}).set_requires_grad(); }, {"operator+=", "take the view again"});
}

}  // namespace
}  // namespace spool::test
