// A batch takes other algorithms than one image does, and each must agree with the other.

#include <random>
#include <spool/autograd/autograd.hpp>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;

TEST_CASE("a random convolution of a batch is that of its images one by one") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    manual_seed(seed);
    std::mt19937 bits(seed);
    const auto pick = [&](int64_t low, int64_t high) {
      return low + static_cast<int64_t>(bits() % (high - low + 1));
    };
    const int64_t axes = pick(1, 3);
    const int64_t groups = pick(0, 2) == 0 ? pick(2, 3) : 1;
    Shape input{pick(8, 30), groups * pick(4, 50)};
    Shape filter{groups * pick(4, 70), input[1] / groups};
    Dims stride;
    Dims padding;
    Dims dilation;
    for (int64_t axis = 0; axis < axes; ++axis) {
      filter.push_back(pick(1, 8 - 2 * axes + axis));
      stride.push_back(pick(1, 3));
      dilation.push_back(pick(1, 2));
      const int64_t reach = (filter.back() - 1) * dilation.back();
      padding.push_back(reach / 2 + pick(0, 1));
      input.push_back(pick(2, 9 - 2 * axes));
    }
    const ConvOptions options{stride, padding, dilation, groups};
    const Tensor x = randn(input).set_requires_grad();
    const Tensor weight = randn(filter).set_requires_grad();
    const Tensor bias = randn({filter[0]}).set_requires_grad();
    const auto convolve = [&](const Tensor& images) {
      return std::array{conv1d, conv2d, conv3d}[axes - 1](images, weight, bias, options);
    };
    std::vector<Tensor> singles;
    for (const Tensor& image : split(x, 1)) singles.push_back(convolve(image));
    const Tensor expected = concat(singles);
    const Tensor actual = convolve(x);
    check_close(actual, expected);

    const Tensor direction = randn_like(actual);
    const auto gradients = [&](const Tensor& y) {
      return grad({y}, {x, weight, bias}, {.grad_outputs = {direction}});
    };
    const std::vector<Tensor> found = gradients(actual);
    const std::vector<Tensor> wanted = gradients(expected);
    for (std::size_t i = 0; i < found.size(); ++i) check_close(found[i], wanted[i]);
  }
}

TEST_CASE("Winograd's convolutions are the sums of one product per tap") {
  struct Case {
    Shape input;
    int64_t outputs, window;
    Dims padding;
    int64_t groups = 1;
  };
  // From cached to staged, with several blocks, ragged slabs, and images that blocks cut through;
  // then in groups, and with few channels on one side.
  for (const Case& given :
       {Case{{9, 30, 17, 14}, 31, 5, {2, 1}}, Case{{1, 32, 70, 21}, 32, 5, {0, 4}},
        Case{{20, 19, 13, 11}, 32, 4, {1, 2}}, Case{{2, 33, 19, 22}, 18, 4, {0, 0}},
        Case{{3, 100, 11, 12}, 131, 3, {1, 1}}, Case{{17, 70, 11, 12}, 110, 3, {1, 1}},
        Case{{1, 264, 25, 26}, 257, 5, {2, 2}}, Case{{16, 90, 12, 16}, 75, 3, {1, 1}, 3},
        Case{{4, 200, 22, 22}, 180, 3, {1, 1}, 2}, Case{{8, 300, 20, 20}, 21, 3, {1, 1}, 3},
        Case{{9, 77, 20, 23}, 5, 3, {1, 1}}, Case{{9, 7, 24, 28}, 90, 3, {1, 1}}}) {
    CAPTURE(to_string(given.input));
    manual_seed(0);
    const Dims window{given.window, given.window};
    const std::vector<Tensor> inputs{
        randn(given.input),
        randn(Shape{given.outputs, given.input[1] / given.groups}.joined(window)),
        randn({given.outputs})};
    const auto convolve = [&](const std::vector<Tensor>& in) {
      return conv2d(in[0], in[1], in[2], {.padding = given.padding, .groups = given.groups});
    };
    const Tensor direction = randn_like(convolve(inputs));
    const auto multiply = [&](const std::vector<Tensor>& in) {
      const Tensor x =
          pad(in[0], {given.padding[1], given.padding[1], given.padding[0], given.padding[0]});
      Tensor y = reshape(in[2], {-1, 1, 1});
      for (int64_t tap = 0; tap < window.product(); ++tap) {
        Tensor shifted = x;
        for (const int axis : {2, 3}) {
          const int64_t start = axis == 2 ? tap / given.window : tap % given.window;
          shifted = slice(shifted, axis, start, start + direction.size(axis));
        }
        const Tensor factors = select(flatten(in[1], 2), 2, tap);
        const Tensor by_group =
            einsum("ngihw,goi->ngohw",
                   {reshape(shifted, shifted.shape().replaced(1, -1).inserted(1, given.groups)),
                    reshape(factors, {given.groups, -1, factors.size(1)})});
        y = y + flatten(by_group, 1, 2);
      }
      return y;
    };
    const auto outcome = [&](const auto& op, DType dtype) {
      std::vector<Tensor> leaves = inputs;
      for (Tensor& leaf : leaves) leaf = clone(cast(leaf, dtype)).set_requires_grad();
      const Tensor y = op(leaves);
      std::vector<Tensor> all = grad({y}, leaves, {.grad_outputs = {cast(direction, dtype)}});
      all.push_back(detach(y));
      return all;
    };
    const std::vector<Tensor> expected = outcome(multiply, DType::Float64);
    const auto check_all = [&](const std::vector<Tensor>& actual, double tolerance) {
      for (std::size_t i = 0; i < actual.size(); ++i) {
        check_close(cast(actual[i], DType::Float64), expected[i], tolerance);
      }
    };
    check_all(outcome(convolve, DType::Float64), 1e-12);
    for_each_simd_target([&] {
      std::vector<Tensor> actual[2];
      with_threads(1, [&] { actual[0] = outcome(convolve, DType::Float32); });
      with_threads(3, [&] { actual[1] = outcome(convolve, DType::Float32); });
      CHECK(std::ranges::equal(actual[0], actual[1], identical));
      check_all(actual[0], 1e-5);
    });
  }
}
