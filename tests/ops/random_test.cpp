#include <cmath>
#include <numbers>
#include <spool/core/core.hpp>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;

namespace {

constexpr int64_t kDraws = 20000;

double normal_above(double x) { return std::erfc(x / std::numbers::sqrt2) / 2; }

// The Kolmogorov-Smirnov test, at a level of one in a thousand.
void check_distribution(const Tensor& draws, const std::function<double(double)>& mass_below) {
  std::vector<double> values = draws.to_vector<double>();
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  double distance = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    distance = std::max(distance, std::abs(mass_below(values[i]) - (i + 0.5) / count));
  }
  CHECK(distance * std::sqrt(count) < 1.95);
}

// Each of 0, 1, ... must come within four standard deviations of its share.
void check_frequencies(const Tensor& draws, const std::vector<double>& chances) {
  std::vector<double> counts(chances.size());
  for (const int64_t value : draws.to_vector<int64_t>()) ++counts.at(value);
  for (std::size_t i = 0; i < chances.size(); ++i) {
    const double expected = chances[i] * draws.numel();
    CHECK(std::abs(counts[i] - expected) <= 4 * std::sqrt(expected * (1 - chances[i])));
  }
}

}  // namespace

TEST_CASE("real numbers follow their distributions") {
  manual_seed(1);
  for (const DType dtype : {DType::Float32, DType::Float64, DType::Float16}) {
    check_distribution(rand({kDraws}, {.dtype = dtype}), [](double x) { return x; });
    check_distribution(randn({kDraws}, {.dtype = dtype}),
                       [](double x) { return 1 - normal_above(x); });
  }
  CHECK(max(rand({kDraws}, {.dtype = DType::BFloat16})).item<float>() < 1);
  const double ranges[][2] = {{-2, 2}, {0.5, INFINITY}, {-1, -0.9}, {20, 21}};
  for (const double* range : ranges) {
    const Tensor draws = truncated_normal({kDraws}, range[0], range[1], {.dtype = DType::Float64});
    CHECK(min(draws).item<double>() >= range[0]);
    CHECK(max(draws).item<double>() <= range[1]);
    check_distribution(draws, [&](double x) {
      return (normal_above(range[0]) - normal_above(x)) /
             (normal_above(range[0]) - normal_above(range[1]));
    });
  }
}

TEST_CASE("neither neighbours nor successive calls are correlated") {
  manual_seed(2);
  const Tensor a = randn({kDraws});
  const auto is_small = [](const Tensor& product) {
    return std::abs(mean(product).item<double>()) < 4 / std::sqrt(kDraws);
  };
  CHECK(is_small(a * randn({kDraws})));
  for (const int64_t lag : {1, 64, 128, 256}) CHECK(is_small(a * roll(a, lag)));
}

TEST_CASE("integers and classes come as often as they should") {
  manual_seed(3);
  check_frequencies(randint(-2, 3, {kDraws}) + 2, std::vector(5, 0.2));
  check_frequencies(randint(INT64_MIN, INT64_MAX, {kDraws}) < 0, {0.5, 0.5});
  check_frequencies(bernoulli(full({kDraws}, 0.3)), {0.7, 0.3});

  const Tensor weights = tensor({0.0, 1e308, 0.0, 0.6e308, 0.4e308, 0.0});
  check_frequencies(multinomial(weights, kDraws, true), {0, 0.5, 0, 0.3, 0.2, 0});
  const Tensor pairs = multinomial(broadcast_to(tensor({5.0, 3.0, 2.0, 0.0}), {kDraws, 4}), 2);
  check_frequencies(
      pairs[Slice(), 0] * 3 + pairs[Slice(), 1],
      {0, 0.5 * 3 / 5, 0.5 * 2 / 5, 0.3 * 5 / 7, 0, 0.3 * 2 / 7, 0.2 * 5 / 8, 0.2 * 3 / 8, 0});

  std::vector<int64_t> orders;
  for (int i = 0; i < 3000; ++i) {
    const Tensor order = randperm(3);
    orders.push_back(2 * order.at<int64_t>(0) + (order.at<int>(1) < order.at<int>(2) ? 0 : 1));
  }
  check_frequencies(tensor(orders), std::vector(6, 1.0 / 6));
}

TEST_CASE("rand_like and randn_like draw in their argument's shape and dtype") {
  const Tensor x = zeros({3, 5}, DType::Float64);
  Generator a(7);
  Generator b(7);
  CHECK(identical(rand_like(x, &a), rand({3, 5}, {&b, DType::Float64})));
  CHECK(identical(randn_like(x, &a), randn({3, 5}, {&b, DType::Float64})));
}

TEST_CASE("a seed decides every draw, on any number of threads") {
  const auto draw_all = [](Generator* generator) {
    constexpr int64_t kMany = 70000;
    return concat({rand({kMany}, {generator}), randn({kMany}, {generator}),
                   truncated_normal({kMany}, {generator}), randint(0, 9, {kMany}, {generator}),
                   randperm(kMany, {generator}), bernoulli(full({kMany}, 0.5), generator),
                   flatten(multinomial(ones({700, 100}), 3, false, generator))});
  };
  manual_seed(4);
  Tensor expected;
  with_threads(1, [&] { expected = draw_all(nullptr); });
  CHECK_FALSE(identical(draw_all(nullptr), expected));

  const auto calls_before = default_generator().state().index;
  Generator own(4);
  with_threads(3, [&] { CHECK(identical(draw_all(&own), expected)); });
  CHECK(default_generator().state().index == calls_before);
}
