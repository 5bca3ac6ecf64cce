// What the comparison with PyTorch, in peer/families/layers.cpp, cannot show.

#include <cmath>
#include <spool/autograd/grad.hpp>
#include <spool/nn/nn.hpp>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;

namespace {

// Checks that `layer` drops blocks that span `axes` whole, with probability 1/4, and only in
// training.
void check_drops(nn::Layer& layer, const Shape& shape, const Dims& axes) {
  manual_seed(0);
  const Tensor x = ones(shape, DType::Float64).set_requires_grad();
  const Tensor y = layer(x);
  CHECK(identical(min(y, axes), max(y, axes)));
  check_values(max(y), {4.0 / 3});
  check_values(mean(cast(y == 0, DType::Float64)), {0.25}, 0.03);
  check_values(mean(y), {1}, 0.04);
  check_close(grad(sum(y), x), y);
  layer.eval();
  CHECK(identical(layer(x), x));
}

}  // namespace

TEST_CASE("Dropout2d drops whole channels, and StochasticDepth whole samples") {
  nn::Dropout2d channels = nn::clone(nn::Dropout2d(0.25));
  check_drops(channels, {2, 2000, 2, 3}, {2, 3});
  nn::StochasticDepth samples = nn::clone(nn::StochasticDepth(0.25));
  check_drops(samples, {4000, 2, 3}, {1, 2});
  check_values(nn::Dropout2d(1)(ones({1, 2, 1})), {0, 0});
  check_error([] { nn::Dropout2d()(ones({2, 3})); }, {"Dropout2d", "[2, 3]"});
}

TEST_CASE("StochasticDepth can drop a batch as one") {
  manual_seed(0);
  nn::StochasticDepth layer(0.5, nn::StochasticDepth::Mode::Batch);
  int dropped = 0;
  for (int i = 0; i < 100; ++i) {
    const auto total = sum(layer(ones({8, 2}))).item<double>();
    CHECK((total == 0 || total == 32));
    dropped += total == 0 ? 1 : 0;
  }
  CHECK(std::abs(dropped - 50) < 20);
}

TEST_CASE("a Sequential gives the same results when it fuses layers of one and three axes") {
  manual_seed(0);
  const auto check_fused = [](nn::Sequential model, const Tensor& x) {
    Tensor y = x;
    for (auto& layer : model) y = layer(y);
    check_close(model(x), y);
  };
  check_fused(nn::Sequential{nn::Conv1d(2, 3, 3), nn::ReLU(), nn::Conv1d(3, 3, 2), nn::ReLU(),
                             nn::MaxPool1d(2), nn::ReLU(), nn::MinPool1d(2)},
              randn({2, 2, 15}));
  check_fused(nn::Sequential{nn::Conv3d(2, 3, 2), nn::ReLU(), nn::ConvTranspose3d(3, 2, 2),
                             nn::ReLU(), nn::MaxPool3d(2)},
              randn({2, 2, 4, 4, 4}));
}

TEST_CASE("a padding mode holds for one sample, for \"same\" with a stride, and in a Sequential") {
  manual_seed(0);
  const auto make = []() -> nn::Sequential {
    return {nn::Conv2d(2, 3, 3, {.stride = 2, .padding = "same", .padding_mode = PadMode::Reflect}),
            nn::ReLU(), nn::Upsample({.scale_factor = 2})};
  };
  nn::Sequential model = make();
  auto& conv = model.at<nn::Conv2d>(0);
  const Tensor x = randn({2, 2, 5, 6});
  const Tensor y = conv2d(pad(x, {0, 1, 1, 1}, PadMode::Reflect), conv.weight, conv.bias, {2});
  check_close(conv(x[0]), y[0]);
  check_close(model(x), resize_nearest(relu(y), 6));
  check_error([&] { conv(ones({5, 6})); }, {"conv2d", "[5, 6]"});
  check_error([&] { conv(ones({1, 4, 5, 6})); }, {"conv2d", "[1, 4, 5, 6]"});
}

TEST_CASE("PixelShuffle turns channels into pixels, and PixelUnshuffle turns them back") {
  const Tensor x = reshape(arange(8), {4, 1, 2});
  const Tensor y = nn::clone(nn::PixelShuffle(2))(x);
  check_values(y, {0, 2, 1, 3, 4, 6, 5, 7});
  CHECK(identical(nn::PixelUnshuffle(2)(y), x));
  check_error([] { nn::PixelShuffle(0); }, {"upscale_factor is 0"});
}

TEST_CASE("Unflatten takes an empty batch, and refuses sizes that do not fit") {
  CHECK(nn::Unflatten(1, {-1, 2})(ones({0, 6})).shape() == Shape{0, 3, 2});
  check_error([] { nn::Unflatten(1, {4, 2})(ones({2, 6})); }, {"Unflatten", "[4, 2]"});
}

TEST_CASE("a bad option of a layer is an error at construction") {
  check_error([] { nn::Conv1d(4, 6, 3, {.groups = 4}); }, {"Conv1d", "divisible by groups 4"});
  check_error([] { nn::Conv3d(1, 1, {3, 3}); }, {"Conv3d", "kernel_size is [3, 3]"});
  check_error([] { nn::ConvTranspose1d(0, 1, 3); }, {"ConvTranspose1d", "in_channels is 0"});
  check_error([] { nn::ConvTranspose2d(1, 1, 3, {.stride = 2, .output_padding = {1, 2}}); },
              {"ConvTranspose2d", "output_padding [1, 2]"});
  check_error([] { nn::MaxPool1d(2, {.padding = 2}); }, {"MaxPool1d", "half"});
  check_error([] { nn::MinPool3d(2, {.dilation = 0}); }, {"MinPool3d", "dilation is 0"});
  check_error([] { nn::AvgPool3d(2, {.divisor_override = 0}); }, {"AvgPool3d", "divisor_override"});
  check_error([] { nn::AdaptiveMaxPool1d({2, 2}); }, {"AdaptiveMaxPool1d", "output_size"});
  check_error([] { nn::Dropout2d(-0.1); }, {"Dropout2d", "p is -0.1"});
  check_error([] { nn::StochasticDepth(NAN); }, {"StochasticDepth", "p is nan"});
  check_error([] { nn::Upsample({.size = 4, .scale_factor = {2}}); }, {"Upsample", "either"});
  check_error([] { nn::Upsample({.scale_factor = {0}}); }, {"Upsample", "scale_factor is 0"});
  check_error([] { nn::Upsample({.size = 4, .align_corners = true}); }, {"Upsample", "linear"});
  check_error([] { nn::Unflatten(1, {-1, -1}); }, {"Unflatten", "[-1, -1]"});
  check_error([] { nn::PReLU(0); }, {"PReLU", "num_parameters is 0"});
  check_error([] { nn::GELU("fast"); }, {"GELU", "fast"});
  check_error([] { nn::ClippedReLU(-1); }, {"ClippedReLU", "is -1"});
  check_error([] { nn::Softplus(0); }, {"Softplus", "beta is 0"});
  check_error([] { nn::LeakyReLU(NAN); }, {"LeakyReLU", "negative_slope is nan"});
}
