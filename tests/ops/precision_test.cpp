#include <spool/core/precision.hpp>
#include <spool/nn/nn.hpp>
#include <support/checks.hpp>

namespace spool::test {
namespace {

struct Mixed {
  Mixed() { set_matmul_precision(Precision::BFloat16); }
  Mixed(const Mixed&) = delete;
  Mixed& operator=(const Mixed&) = delete;
  ~Mixed() { set_matmul_precision(Precision::Float32); }
};

// What a factor becomes in a large product.
Tensor rounded(const Tensor& x) {
  return cast(has_bfloat16_products() ? cast(x, DType::BFloat16) : x, DType::Float64);
}

using Bilinear = std::function<Tensor(const Tensor&, const Tensor&)>;

// The result and both gradients are the exact ones for rounded factors.
void check_rounds_factors(const Bilinear& op, const Tensor& a, const Tensor& b) {
  const auto outcome = [&](const Tensor& left, const Tensor& right, const Tensor& grad) {
    const Tensor x = detach(left).set_requires_grad();
    const Tensor y = detach(right).set_requires_grad();
    const Tensor result = op(x, y);
    result.backward(grad);
    return std::array{detach(result), x.grad(), y.grad()};
  };
  const Tensor grad = randn(op(a, b).shape());
  const auto expected = outcome(rounded(a), rounded(b), rounded(grad));
  const Mixed mixed;
  std::array<Tensor, 3> actual[2];
  with_threads(1, [&] { actual[0] = outcome(a, b, grad); });
  with_threads(3, [&] { actual[1] = outcome(a, b, grad); });
  for (std::size_t i = 0; i < 3; ++i) {
    CAPTURE(i);
    CHECK(actual[0][i].dtype() == DType::Float32);
    CHECK(identical(actual[0][i], actual[1][i]));
    check_close(cast(actual[0][i], DType::Float64), expected[i]);
  }
}

TEST_CASE("mixed precision rounds the factors of products, and sums in float32") {
  manual_seed(0);
  const Bilinear product = [](const Tensor& a, const Tensor& b) { return matmul(a, b); };
  for_each_simd_target([&] {
    check_rounds_factors(product, randn({101, 131}), randn({131, 97}));
    check_rounds_factors(product, transpose(randn({2500, 70})), transpose(randn({66, 2500})));
    check_rounds_factors(product, randn({3, 90, 80}), randn({3, 80, 75}));
  });
}

TEST_CASE("and those of convolutions") {
  manual_seed(0);
  check_rounds_factors(
      [](const Tensor& x, const Tensor& w) { return conv2d(x, w, {}, {.padding = 2}); },
      randn({5, 13, 12, 12}), randn({35, 13, 5, 5}));
  check_rounds_factors(
      [](const Tensor& x, const Tensor& w) {
        return conv2d(x, w, {}, {.stride = 2, .padding = 1});
      },
      randn({32, 32, 17, 17}), randn({64, 32, 3, 3}));
  check_rounds_factors([](const Tensor& x, const Tensor& w) { return conv1d(x, w); },
                       randn({4, 70, 200}), randn({66, 70, 1}));
}

TEST_CASE("a recurrent layer stays near float32") {
  manual_seed(0);
  nn::LSTM lstm(64, 96);
  const Tensor x = randn({20, 12, 64});
  const auto outcome = [&] {
    lstm.zero_grad();
    const Tensor y = lstm(x).output;
    sum(square(y)).backward();
    return std::array{detach(y), lstm.parameters()[1].grad()};
  };
  const auto expected = outcome();
  const Mixed mixed;
  const auto actual = outcome();
  for (std::size_t i = 0; i < 2; ++i) check_close(actual[i], expected[i], 1e-2);
  CHECK(identical(actual[0], expected[0]) != has_bfloat16_products());
}

TEST_CASE("float32 is the default, and float64 and small products are never rounded") {
  CHECK(matmul_precision() == Precision::Float32);
  const Tensor large = randn({128, 128}, {.dtype = DType::Float64});
  const Tensor small = randn({8, 8});
  const std::array expected{matmul(large, large), matmul(small, small)};
  const Mixed mixed;
  CHECK(identical(matmul(large, large), expected[0]));
  CHECK(identical(matmul(small, small), expected[1]));
}

}  // namespace
}  // namespace spool::test
