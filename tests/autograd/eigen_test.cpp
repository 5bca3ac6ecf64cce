#include <spool/autograd/eigen.hpp>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;

TEST_CASE("as_eigen views any strides") {
  const Tensor x = reshape(arange(12.0), {3, 4});
  for (const Tensor& view :
       {x, transpose(x), slice(x, 1, {}, {}, -2), broadcast_to(x[1], {2, 4}), slice(x, 0, 0, 0)}) {
    const auto matrix = as_eigen<const float>(view);
    REQUIRE(Shape{matrix.rows(), matrix.cols()} == view.shape());
    for (int64_t i = 0; i < matrix.rows(); ++i) {
      for (int64_t j = 0; j < matrix.cols(); ++j) CHECK(matrix(i, j) == view.at<float>(i, j));
    }
  }
  const auto column = as_eigen<const int64_t>(arange(4));  // It keeps the temporary alive.
  CHECK(arange(10, 14).numel() == column.rows());
  CHECK(column.sum() == 6);
}

TEST_CASE("a write through Eigen or a pointer reaches the next forward, and no stale copy") {
  const Tensor w = ones({8, 8}).set_requires_grad();
  const auto outputs = [&] {
    return stack({mean(linear(ones({8, 8}), w)), mean(matmul(ones({8, 8}), w)),
                  mean(conv2d(ones({1, 8, 4, 4}), reshape(w, {8, 8, 1, 1})))});
  };
  check_values(outputs(), {8, 8, 8});
  auto view = as_eigen<float>(w);
  view *= 2;
  check_values(outputs(), {16, 16, 16});
  std::fill_n(w.data<float>(), 64, 3.0F);
  check_values(outputs(), {24, 24, 24});
  view = as_eigen<float>(zeros({8, 8}));
  check_values(outputs(), {0, 0, 0});
}

TEST_CASE("a writable view counts as a write") {
  const Tensor x = leaf({1, 2});
  const Tensor y = sum(x * x);
  CHECK(as_eigen<const float>(x).sum() == 3);
  y.backward({.retain_graph = true});
  as_eigen<float>(x).setZero();
  check_error([&] { y.backward(); }, {"mul", "changed in place"});
}

TEST_CASE("from_eigen shares matrices, blocks and vectors") {
  Eigen::MatrixXd matrix(2, 3);
  matrix << 1, 2, 3, 4, 5, 6;
  check_close(from_eigen(matrix), reshape(arange(1, 7), {2, 3}), 0);
  check_close(from_eigen(matrix.row(1)), tensor({4, 5, 6}), 0);
  from_eigen(matrix.rightCols(2)) *= 10;
  check_values(from_eigen(matrix.transpose()), {1, 4, 20, 50, 30, 60});
  CHECK(matrix(1, 2) == 60);
}

TEST_CASE("as_eigen refuses what it cannot view") {
  check_error([] { as_eigen<double>(ones({2})); }, {"as_eigen", "float32", "float64"});
  check_error([] { as_eigen<float>(ones({2, 2, 2})); }, {"as_eigen", "[2, 2, 2]"});
  check_error([] { as_eigen<float>(broadcast_to(ones({2}), {2, 2})); }, {"as_eigen", "broadcast"});
}
