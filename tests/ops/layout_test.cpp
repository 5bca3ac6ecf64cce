// Kernels choose among several loops by size and layout. These reach the ones that the op table's
// small inputs do not.

#include <numeric>
#include <spool/autograd/autograd.hpp>

#include "support/checks.hpp"
#include "support/reference.hpp"

using namespace spool;
using namespace spool::test;

namespace {

Tensor channels_last(const Tensor& x) { return movedim(contiguous(movedim(x, 1, -1)), -1, 1); }

// A view of `shape` with its axes stored in any order, and some reversed, stepped or broadcast.
Tensor random_view(const Shape& shape, DType dtype, bool may_broadcast) {
  const Dims order = randperm(shape.size()).to_vector<int64_t>();
  Dims steps;
  Shape stored;
  for (const int64_t axis : order) {
    steps.push_back(
        std::array{1, 1, 1, 1, -1, 2, may_broadcast ? 0 : 1}[randint(0, 7, {}).item<int>()]);
    stored.push_back(std::max<int64_t>(shape[axis] * std::abs(steps.back()), 1));
  }
  Tensor x = cast(randint(0, 100, stored), dtype);
  for (int64_t i = 0; i < order.size(); ++i) {
    if (steps[i] != 0) x = slice(x, i, {}, {}, steps[i]);
  }
  return broadcast_to(movedim(x, Dims::iota(order.size()), order), shape);
}

}  // namespace

TEST_CASE("copies, sums and elementwise ops are right in any layout") {
  manual_seed(5);
  const std::vector<Shape> shapes{
      {3, 5, 2, 2, 9, 11}, {40, 7, 3, 5}, {70, 130}, {3, 2, 2100}, {9, 70, 66}};
  for (const Shape& shape : shapes) {
    for (const DType dtype : {DType::UInt8, DType::BFloat16, DType::Float32, DType::Int64}) {
      for (int trial = 0; trial < 4; ++trial) {
        const Tensor a = random_view(shape, dtype, true);
        const Tensor b = random_view(shape, dtype, true);
        INFO(dtype, shape, a.strides(), b.strides());
        const Refs both{Ref(a), Ref(b)};
        const Tensor target = random_view(shape, dtype, false);
        copy(target, a);
        CHECK(Ref(target).values == both[0].values);
        CHECK(Ref(a + b).values ==
              elementwise(both, [](const auto& v) { return v[0] + v[1]; }).values);
        if (dtype == DType::BFloat16) continue;
        const auto total = [](const auto& v) { return std::accumulate(v.begin(), v.end(), 0.0); };
        const int64_t axis = trial % shape.size();
        CHECK(Ref(sum(a, axis)).values == reduce_over(both[0], {axis}, false, total).values);
      }
    }
  }
}

TEST_CASE("image ops give the same values and gradients in both layouts") {
  manual_seed(6);
  const Tensor labels = randint(0, 36, {2, 10, 22});
  const Tensor weights = rand({36});
  const std::vector<std::function<Tensor(const Tensor&)>> ops{
      [](const Tensor& x) { return depth_to_space(x, 3); },
      [](const Tensor& x) { return depth_to_space(x, 2, BlockOrder::BlockMajor); },
      [](const Tensor& x) { return space_to_depth(x, 2); },
      [](const Tensor& x) { return space_to_depth(x, 2, BlockOrder::BlockMajor); },
      [](const Tensor& x) { return resize_bilinear(x, {23, 50}); },
      [](const Tensor& x) { return resize_bilinear(x, {4, 7}); },
      [](const Tensor& x) { return resize_nearest(x, {30, 47}); },
      [](const Tensor& x) { return pad(x, {3, 2, 9, 1}, PadMode::Reflect); },
      [&](const Tensor& x) { return cross_entropy(x, labels, {weights, 3, Reduction::None, 0.2}); },
      [&](const Tensor& x) { return nll_loss(x, labels, {weights, 3}); },
      [&](const Tensor& x) -> Tensor { return x[Slice(), labels, labels % 10]; },
  };
  const Tensor planar = randn({2, 36, 10, 22}).set_requires_grad();
  const Tensor interleaved = channels_last(detach(planar)).set_requires_grad();
  for_each_simd_target([&] {
    for (std::size_t i = 0; i < ops.size(); ++i) {
      INFO("op ", i);
      const Tensor y = ops[i](planar);
      const Tensor other = ops[i](interleaved);
      check_close(other, y);
      const GradOptions seeded{.grad_outputs = {randn(y.shape())}};
      check_close(grad(other, interleaved, seeded), grad(y, planar, seeded));
    }
  });
  CHECK(depth_to_space(interleaved, 2).strides()[1] == 1);
}

TEST_CASE("ranges are exact across threads' pieces") {
  constexpr int64_t kCount = 70'001;
  const auto stepped = [](double start, double step) {
    return generate({kCount},
                    [=](const Index& i) { return start + step * static_cast<double>(i[0]); })
        .values;
  };
  CHECK(Ref(arange(-7, 3 * kCount - 7, 3)).values == stepped(-7, 3));
  CHECK(Ref(arange(0, 0.5 * kCount, 0.5)).values == stepped(0, 0.5));
  CHECK(Ref(linspace(1, -17'499, kCount)).values == stepped(1, -0.25));
}

TEST_CASE("the gradient of a product survives its underflow and overflow") {
  const Tensor x = tensor({1e-30F, 1e-20F, 1e30F, 1e20F}, {2, 2}).set_requires_grad();
  CHECK(identical(grad(sum(prod(x, 1)), x), flip(x, 1)));
}
