// Products skip the zeros of a left operand that has many. float64 never does, so it is the
// reference here; the op table checks it against naive loops.

#include <limits>
#include <spool/autograd/autograd.hpp>
#include <support/checks.hpp>

namespace spool::test {
namespace {

Tensor with_zeros(const Shape& shape, double share) {
  return where(rand(shape) < share, 0, randn(shape));
}

using Op = std::function<Tensor(const Tensor&, const Tensor&, const Tensor&)>;

// Compares the result and all gradients, for a gradient of the result that is sparse too.
void check_like_float64(const Op& op, const std::array<Tensor, 3>& inputs) {
  const Tensor grad = with_zeros(op(inputs[0], inputs[1], inputs[2]).shape(), 0.7);
  const auto outcome = [&](DType dtype) {
    std::array<Tensor, 3> leaves = inputs;
    for (Tensor& leaf : leaves) leaf = detach(cast(leaf, dtype)).set_requires_grad();
    const Tensor result = op(leaves[0], leaves[1], leaves[2]);
    result.backward(cast(grad, dtype));
    return std::array{detach(result), leaves[0].grad(), leaves[1].grad(), leaves[2].grad()};
  };
  const auto expected = outcome(DType::Float64);
  std::array<Tensor, 4> actual[2];
  with_threads(1, [&] { actual[0] = outcome(DType::Float32); });
  with_threads(3, [&] { actual[1] = outcome(DType::Float32); });
  for (std::size_t i = 0; i < expected.size(); ++i) {
    CAPTURE(i);
    CHECK(identical(actual[0][i], actual[1][i]));
    check_close(cast(actual[0][i], DType::Float64), expected[i]);
  }
}

TEST_CASE("linear layers are right for any share of zeros") {
  manual_seed(0);
  const auto size = [](int64_t most) { return randint(100, 100 + most, {}).item<int64_t>(); };
  for_each_simd_target([&] {
    for (const double share : {0.5, 0.7, 0.9, 0.99, 1.0}) {
      const Shape sizes{size(400), size(share == 0.9 ? 2500 : 200), size(250)};
      CAPTURE(to_string(sizes));
      const Tensor x = share == 0.7 ? transpose(with_zeros({sizes[1], sizes[0]}, share))
                                    : with_zeros({sizes[0], sizes[1]}, share);
      check_like_float64([](auto&... in) { return linear(in...); },
                         {x, randn({sizes[2], sizes[1]}), randn({sizes[2]})});
    }
  });
}

TEST_CASE("the ReLU after a sparse product comes after the whole sum") {
  manual_seed(0);
  const Tensor x = with_zeros({130, 700}, 0.8);
  const Tensor weight = randn({150, 700});
  const Tensor bias = randn({150});
  check_close(linear(x, weight, bias, Activation::ReLU), relu(linear(x, weight) + bias));
}

TEST_CASE("a sample's bits do not depend on how many zeros the others have") {
  manual_seed(0);
  const auto check_first = [](const std::function<Tensor(const Tensor&)>& op, const Tensor& x) {
    const Tensor dense = x + 1;
    dense[0] = x[0];
    for_each_simd_target([&] { CHECK(identical(op(x)[0], op(dense)[0])); });
  };
  for (const int64_t depth : {130, 1100, 4200}) {
    for (const int64_t outputs : {64, 72, 128, 200, 261, 300}) {
      CAPTURE(to_string(Shape{depth, outputs}));
      const Tensor weight = randn({outputs, depth});
      const Tensor bias = randn({outputs});
      check_first([&](const Tensor& x) { return linear(x, weight, bias); },
                  with_zeros({140, depth}, 0.8));
    }
  }
  const Tensor filters = randn({136, 48, 7, 7});
  for (const int64_t padding : {0, 3}) {
    check_first([&](const Tensor& x) { return conv2d(x, filters, {}, {.padding = padding}); },
                permute(with_zeros({20, 14, 14, 48}, 0.8), {0, 3, 1, 2}));
  }
}

TEST_CASE("a wide product has the same bits whether or not its left operand is transposed") {
  manual_seed(0);
  for (const Shape& sizes : {Shape{801, 530, 83}, Shape{45, 37, 531}, Shape{130, 2100, 290}}) {
    for (const DType dtype : {DType::Float32, DType::Float64}) {
      CAPTURE(to_string(sizes));
      const Tensor wide = randn({2, sizes[1], sizes[0] + 3}, {.dtype = dtype});
      const Tensor a = transpose(slice(wide, 2, 3), 1, 2);
      // Transposed too, or the depth would be split as for a parameter's gradient.
      const Tensor b = transpose(randn({2, sizes[2], sizes[1]}, {.dtype = dtype}), 1, 2);
      for_each_simd_target([&] {
        const Tensor expected = matmul(contiguous(a), b);
        with_threads(5, [&] { CHECK(identical(matmul(a, b), expected)); });
      });
    }
  }
}

TEST_CASE("more threads cut a product's rows more finely, and change no bit") {
  manual_seed(0);
  for (const Shape& sizes : {Shape{771, 130, 70}, Shape{101, 700, 13}, Shape{1203, 97, 150}}) {
    for (const double share : {0.0, 0.8}) {
      CAPTURE(to_string(sizes));
      const Tensor x = with_zeros({sizes[0], sizes[1]}, share).set_requires_grad();
      const Tensor weight = randn({sizes[2], sizes[1]}).set_requires_grad();
      const Tensor bias = randn({sizes[2]}).set_requires_grad();
      const auto outcome = [&](int threads) {
        std::vector<Tensor> all;
        with_threads(threads, [&] {
          const Tensor y = linear(x, weight, bias);
          all = grad({sum(square(y))}, {x, weight, bias});
          all.push_back(y);
        });
        return all;
      };
      for_each_simd_target([&] { CHECK(std::ranges::equal(outcome(1), outcome(29), identical)); });
    }
  }
}

TEST_CASE("convolutions are right for sparse images") {
  manual_seed(0);
  for (const int64_t kernel : {1, 2, 5}) {
    CAPTURE(kernel);
    const Tensor images = permute(with_zeros({4, 31, 30, 72}, 0.75), {0, 3, 1, 2});
    const int64_t groups = kernel == 2 ? 2 : 1;
    check_like_float64(
        [&](auto&... in) { return conv2d(in..., {.stride = 1 + kernel / 5, .groups = groups}); },
        {images, randn({groups * 117, 72 / groups, kernel, kernel}), randn({groups * 117})});
  }
}

TEST_CASE("a skipped zero still meets infinity and NaN, and a NaN is never skipped") {
  manual_seed(0);
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  const Tensor a = with_zeros({200, 150}, 0.9);
  const Tensor b = randn({150, 250});
  a[3][70] = kNan;
  b[149][5] = std::numeric_limits<float>::infinity();
  b[64][249] = kNan;
  for_each_simd_target([&] {
    for (const Tensor& left : {a, transpose(contiguous(transpose(a)))}) {
      check_close(cast(matmul(left, b), DType::Float64),
                  matmul(cast(left, DType::Float64), cast(b, DType::Float64)));
    }
  });
}

}  // namespace
}  // namespace spool::test
