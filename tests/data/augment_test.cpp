#include <set>
#include <spool/data/data.hpp>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;

namespace {

Tensor counting(const Shape& shape, DType dtype = DType::UInt8) {
  return cast(reshape(arange(shape.product()) + 1, shape), dtype);
}

// All that `transform` makes of `picture` in many tries, which must leave the picture as it was.
std::set<std::vector<int>> outcomes(const data::Transform& transform, const Tensor& picture) {
  const Tensor before = clone(picture);
  std::set<std::vector<int>> seen;
  for (int i = 0; i < 300; ++i) seen.insert(transform(picture).to_vector<int>());
  CHECK(identical(picture, before));
  return seen;
}

}  // namespace

TEST_CASE("normalize scales bytes to one first, and goes by channel") {
  const data::Transform transform = data::normalize({0.5, 0}, {0.5, 2});
  check_values(transform(tensor<uint8_t>({0, 255, 51, 102}, {2, 1, 2})), {-1, 1, 0.1, 0.2});
  check_values(transform(tensor({1.0, 2.0, 3.0, 4.0}, {2, 2, 1, 1})), {1, 1, 5, 2});
}

TEST_CASE("resize agrees with PyTorch's bilinear interpolate with antialias") {
  const Tensor picture = cast(reshape(square(arange(35)) % 17, {1, 5, 7}), DType::Float32);
  check_values(data::resize({2, 3})(picture),
               {7.62338, 8.03209, 8.11688, 8.11688, 8.03209, 7.62338});
  check_values(data::resize({6, 2})(picture),
               {3.90698, 8.67442, 10.7093, 9.38953, 7.40116, 6.00581, 6.00581, 7.40116, 9.38953,
                10.7093, 8.67442, 3.90698});
  const Tensor bytes = permute(randint(0, 256, {9, 8, 3}, {.dtype = DType::UInt8}), {2, 0, 1});
  const Tensor exact = data::resize({4, 11})(contiguous(cast(bytes, DType::Float32)));
  CHECK(max(abs(data::resize({4, 11})(bytes) - exact)).item<double>() < 0.501);
}

TEST_CASE("crops and flips reach each of their outcomes, and no other") {
  using Seen = std::set<std::vector<int>>;
  const Tensor picture = counting({1, 2, 3});
  CHECK(outcomes(data::random_crop(2), picture) == Seen{{1, 2, 4, 5}, {2, 3, 5, 6}});
  CHECK(outcomes(data::random_crop({2, 1}, {.padding = 1, .fill = 9}), counting({1, 1, 1})) ==
        Seen{{9, 9}, {9, 1}, {1, 9}});
  CHECK(outcomes(data::center_crop({2, 1}), picture) == Seen{{2, 5}});
  check_values(data::random_vertical_flip(1)(counting({2, 2, 1}, DType::Float32)), {2, 1, 4, 3});
  CHECK(outcomes(data::random_horizontal_flip(), picture) ==
        Seen{{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}});
  CHECK(outcomes(data::compose({data::random_vertical_flip(1), data::random_horizontal_flip(0)}),
                 counting({1, 2, 3}, DType::Float64)) == Seen{{4, 5, 6, 1, 2, 3}});
}

TEST_CASE("each picture of a batch gets its own draws") {
  manual_seed(0);
  const Tensor erased = data::random_erasing({.scale = {0.2, 0.3}})(ones({400, 2, 20, 20}));
  const Tensor shares = 1 - mean(erased, {1, 2, 3});
  const Tensor hit = shares[shares > 0];
  CHECK(std::abs(hit.numel() - 200) < 40);
  CHECK(min(hit).item<double>() > 0.17);
  CHECK(max(hit).item<double>() < 0.33);
}

TEST_CASE("mixup blends inputs and labels by one weight, which is Beta-distributed") {
  manual_seed(0);
  const data::Batch batch{tensor<uint8_t>({200, 100, 0}, {3, 1}), tensor<int64_t>({2, 0, 1})};
  std::vector<double> weights;
  for (int i = 0; i < 2000; ++i) {
    const auto [inputs, labels] = data::mixup(3, 0.5)(batch);
    const double w = weights.emplace_back(labels.at<double>(0, 2));
    if (i >= 5) continue;
    check_values(inputs, {200 * w, 100 * w + 200 * (1 - w), 100 * (1 - w)});
    check_values(labels, {0, 1 - w, w, w, 0, 1 - w, 1 - w, w, 0});
  }
  CHECK(std::abs(mean(tensor(weights)).item<double>() - 0.5) < 0.03);
  CHECK(std::abs(var(tensor(weights)).item<double>() - 0.125) < 0.01);
}

TEST_CASE("transforms explain bad input") {
  check_error([] { data::random_crop(3)(counting({1, 2, 3})); }, {"[3, 3]", "[1, 2, 3]"});
  check_error([] { data::resize(2)(ones({4, 4})); }, {"resize", "[4, 4]"});
  check_error([] { data::normalize({0, 0}, {1, 1})(ones({3, 1, 1})); }, {"2 means"});
  check_error([] { data::normalize({0}, {0}); }, {"std 0"});
  check_error([] { data::random_horizontal_flip(2); }, {"probability 2"});
  check_error([] { data::mixup(2)(data::Sample{ones({3}), full({}, 1)}); }, {".transform"});
}
