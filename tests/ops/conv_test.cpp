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
