// The hard inputs of pooling and resizing.

#include <cmath>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;

TEST_CASE("NaN wins every pooling, and the indices point at it") {
  const Tensor x = tensor({9.0F, NAN, -9.0F, 1.0F, 3.0F, 2.0F}, {1, 1, 6});
  check_values(max_pool1d(x, 3), {NAN, 3});
  check_values(min_pool1d(x, 3), {NAN, 1});
  check_values(avg_pool1d(x, 3), {NAN, 2});
  check_values(adaptive_max_pool1d_with_indices(x, 2).indices, {1, 4});
  for (const auto pool : {global_max_pool, global_min_pool, global_avg_pool}) {
    check_values(pool(x, false), {NAN});
  }
}

TEST_CASE("integers are pooled exactly, to the ends of their range") {
  const Tensor x = tensor({INT32_MIN, INT32_MIN + 1, INT32_MAX, INT32_MAX - 1}, {1, 4});
  CHECK(identical(max_pool1d(x, 2), tensor({INT32_MIN + 1, INT32_MAX}, {1, 2})));
  CHECK(identical(min_pool1d(x, 2), tensor({INT32_MIN, INT32_MAX - 1}, {1, 2})));
}

TEST_CASE("resizing rounds bytes, and copies other values untouched") {
  const Tensor bytes = tensor<uint8_t>({0, 255}, {1, 1, 2});
  CHECK(identical(resize_bilinear(bytes, {1, 4}), tensor<uint8_t>({0, 64, 191, 255}, {1, 1, 4})));
  const Tensor odd = tensor({-0.0F, INFINITY, 1.0F}, {1, 1, 3});
  CHECK(identical(resize_nearest(odd, {1, 4}), tensor({-0.0F, -0.0F, INFINITY, 1.0F}, {1, 1, 4})));
  CHECK(identical(resize_bilinear(odd, {1, 3}), odd));
  const Tensor labels = full({1, 1, 1}, INT64_MAX - 1);
  CHECK(identical(resize_nearest(labels, 2), full({1, 2, 2}, INT64_MAX - 1)));
}
