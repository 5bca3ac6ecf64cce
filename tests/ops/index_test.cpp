// What the op table cannot say about indexing and writing.

#include <cmath>
#include <set>
#include <spool/autograd/autograd.hpp>
#include <spool/core/core.hpp>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;

namespace {

Tensor range(const Shape& shape) { return reshape(arange(shape.product(), DType::Float32), shape); }
double total(const Tensor& x) { return sum(x).item<double>(); }

}  // namespace

TEST_CASE("well-known values come out") {
  const Tensor d = arange(1, 9);
  const Tensor h = reshape(d, {2, 2, 2});
  CHECK(transpose(range({2, 3, 4})).at<int>(0, 0, 1) == 12);

  const Tensor sparse = zeros({100});
  sparse[Slice({}, {}, 11)] = 1;
  CHECK(total(sparse) == 10);
  check_values(sparse[tensor({22, 99, 10, 12})], {1, 1, 0, 0});

  const auto check_size_and_sum = [](const Tensor& x, int64_t size, double expected) {
    CHECK(x.numel() == size);
    CHECK(total(x) == expected);
  };
  check_size_and_sum(repeat_interleave(d, 2), 16, 72);
  check_size_and_sum(repeat_interleave(d, 3), 24, 108);
  check_size_and_sum(repeat_interleave(d, tensor({1, 2, 1, 3, 4, 1, 1, 2})), 15, 69);
  for (int axis = 0; axis < 3; ++axis) {
    CHECK(total(repeat_interleave(h, 4, axis)) == 144);
    CHECK(total(repeat_interleave(h, tensor({4, 2}), axis)) == std::array{92, 100, 104}[axis]);
  }
  CHECK(repeat_interleave(h, 4, 0).at<int>(4, 0, 0) == 5);
  CHECK(repeat_interleave(h, 4, 1).at<int>(0, 4, 0) == 3);
  CHECK(repeat_interleave(h, 4, 2).at<int>(0, 0, 4) == 2);
  check_size_and_sum(concat({flatten(repeat_interleave(h, tensor({4, 2}), 2)), full({}, 42)}), 25,
                     146);
  CHECK(total(repeat_interleave(range({20}), tensor({10}))) == 1900);

  const Tensor square = tensor({1, 2, 3, 4}, {2, 2});
  const Tensor row = tensor({5, 6}, {1, 2});
  CHECK(concat({square, row}).at<int>(2, 1) == 6);
  CHECK(concat({square, transpose(row)}, 1).at<int>(1, 2) == 6);

  CHECK(total(matmul(range({4, 2}), range({2, 3}))) == 228);
  CHECK(total(matmul(range({4, 2}), tensor({1.0F, 2.0F}))) == 44);
  CHECK(sum(range({101, 100}), 0).shape() == Shape{100});
  CHECK(sum(range({101, 100}), 0).at<int>(0) == 505000);
  CHECK(sum(range({101, 100}), 1).shape() == Shape{101});
  CHECK(sum(range({101, 100}), 1).at<int>(0) == 4950);
  check_values(where(tensor({true, false}, {2, 1}), square, -square), {1, 2, -3, -4});
  CHECK(total(scatter_nd(tensor({1, 0}, {1, 2}), ones({1, 256}), {2, 2, 256})[1, 0]) == 256);
}

TEST_CASE("elements are read, borrowed and copied") {
  std::array<float, 4> memory{1, 2, 3, 4};
  const Tensor x = from_blob(memory.data(), {2, 2});
  x[1] += 10;
  CHECK(memory[2] == 13);
  CHECK(x.data<float>() == memory.data());
  CHECK(x.at<int>(-1, 1) == 14);
  CHECK(transpose(x).to_vector<int>() == std::vector{1, 13, 2, 14});
  copy(x, arange(4));
  check_values(x, {0, 1, 2, 3});
  check_error([&] { x.item<float>(); }, {"item", "[2, 2]"});
  check_error([&] { x.at<float>(2, 0); }, {"at", "[2, 0]"});
  check_error([&] { x.data<double>(); }, {"data", "float64"});
  check_error([&] { transpose(x).data<float>(); }, {"data", "contiguous"});
  CHECK(arange(INT64_MIN, INT64_MAX, INT64_MAX).to_vector<int64_t>() ==
        std::vector<int64_t>{INT64_MIN, -1, INT64_MAX - 1});
}

TEST_CASE("index tensors put their axes where NumPy does") {
  const Tensor x = range({2, 3, 4, 5});
  const Tensor i = tensor({0, 1, 1, 0, 1, 1, 0});
  CHECK(x[Slice(), i, i].shape() == Shape{2, 7, 5});
  CHECK(x[Slice(), i, Slice(), i].shape() == Shape{7, 2, 4});
  CHECK(x[0, Slice(), i].shape() == Shape{7, 3, 5});
  CHECK(x[Slice(), 0, i].shape() == Shape{2, 7, 5});
  CHECK(x[Slice(), i, NewAxis, i].shape() == Shape{7, 2, 1, 5});
  CHECK(x[Ellipsis, unsqueeze(i, 1), i].shape() == Shape{2, 3, 7, 7});
  CHECK(x[Slice(), ones({3, 4}, DType::Bool)].shape() == Shape{2, 12, 5});
  CHECK(x[full({}, false)].shape() == Shape{0, 2, 3, 4, 5});
  CHECK(x[full({}, 1)].shape() == Shape{3, 4, 5});
}

TEST_CASE("assigning to an index expression writes to the tensor") {
  const Tensor x = range({2, 3});
  x[x > 3] = -1;
  check_values(x, {0, 1, 2, 3, -1, -1});
  x[x < 0] += tensor({10, 20});
  x[Slice(), tensor({0, 0})] -= 1;
  check_values(x, {-1, 1, 2, 2, 9, 19});
  x[tensor({1, 0}), tensor({-1, 1})] *= 2;
  x[1, Slice({}, 2)] /= 2;
  check_values(x, {-1, 2, 2, 1, 4.5, 38});
  x[tensor({0, 1})] = x[tensor({1, 0})];
  x[Ellipsis][0][Slice(1)] = zeros({1, 1, 2});
  check_values(x, {1, 0, 0, -1, 2, 2});
  fill(x[x == 0], 7);
  copy(x[x == 2], tensor({8, 9}, {2, 1}));
  transpose(x)[transpose(x) < 7] = tensor({5, 6});
  check_values(x, {5, 7, 7, 6, 8, 9});

  const Tensor order = tensor({1, 2, 0});
  order[order] = arange(3);
  check_values(order, {2, 0, 1});
  order[order > 0] %= 2;
  check_values(order, {0, 0, 1});
}

TEST_CASE("a write that would be lost in a copy throws, and a named copy is a tensor of its own") {
  const Tensor x = range({2, 2});
  const Tensor rows = tensor({1});
  check_error([&] { x[rows][0] = 9; }, {"operator=", "copy"});
  check_error([&] { x[rows][0, 1] += 9; }, {"operator+=", "copy"});
  check_error([&] { x[rows] = ones({3}); }, {"[3]", "[1, 2]"});
  auto picked = x[rows];
  picked += 1;
  picked[0] *= 2;
  check_values(picked, {6, 8});
  picked = x[0];
  check_values(picked, {0, 1});
  check_values(x, {0, 1, 2, 3});
}

TEST_CASE("a write may read what it overwrites") {
  const Tensor a = range({2, 2});
  a += transpose(a);
  check_values(a, {0, 3, 3, 6});
  const Tensor b = range({5});
  b[Slice(1)] = b[Slice({}, -1)];
  check_values(b, {0, 0, 1, 2, 3});
  b[tensor({4, 3, 2, 1, 0})] = b;
  check_values(b, {3, 2, 1, 0, 0});
  b -= b[0];
  check_values(b, {0, -1, -2, -3, -3});
}

TEST_CASE("ops that promise a new tensor never give a view") {
  const Tensor x = range({1, 1, 2, 2});
  for (const Tensor& y :
       {flip(x, 0), roll(x, 0), tile(x, 1), repeat_interleave(x, 1), pad(x, {0, -1}), tril(x, 9),
        depth_to_space(x, 1), space_to_batch(x, {1}), sort(x).values}) {
    CHECK_FALSE(y.array().shares_storage(x.array()));
  }
}

TEST_CASE("gradients of duplicates add up, and of overwritten values vanish") {
  const Tensor x = range({3}).set_requires_grad();
  const Tensor twice = tensor({0, 0});
  check_values(grad({sum(x[twice])}, {x})[0], {2, 0, 0});

  const Tensor values = ones({2}).set_requires_grad();
  const Tensor y = clone(x);
  y[twice] = values;
  sum(y).backward();
  check_values(x.grad(), {0, 1, 1});
  check_values(values.grad(), {0, 1});
}

TEST_CASE("indexed writes obey the rules of autograd") {
  const Tensor x = range({3}).set_requires_grad();
  const Tensor first = tensor<int64_t>({0});
  check_error([&] { x[first] = 1; }, {"leaf", "NoGrad"});
  const Tensor square = sum(x * x);
  {
    const NoGrad guard;
    x[first] = 5;
  }
  check_error([&] { square.backward(); }, {"mul", "changed in place"});

  const Tensor picked = sum(x[first]);
  first += 1;
  check_error([&] { picked.backward(); }, {"index_select", "changed in place"});
}

TEST_CASE("the backward of a loop over rows works in one buffer") {
  struct WholeGradients : Observer {
    void after(const OpCall& call, const Tensors& results) override {
      if (call.is_backward && results[0].defined() && results[0].dim() == 2) {
        storages.insert(results[0].array().data());
      }
    }
    std::set<const void*> storages;
  };
  const Tensor x = range({50, 3}).set_requires_grad();
  const Tensor y = zeros({50, 3});
  for (int i = 0; i < 50; ++i) y[i] = x[49 - i] * i;
  const Tensor seed = ones({50, 3});
  WholeGradients seen;  // NOLINT(misc-const-correctness): ops write to it.
  y.backward(seed);
  CHECK(seen.storages.size() == 2);  // One for x's gradient and one for y's.
  check_close(x.grad()[Slice(), 0], arange(49, -1, -1));
  CHECK(total(seed) == 150);
}

TEST_CASE("large scatters take their values in order on any number of threads") {
  manual_seed(0);
  const Tensor rows = randint(0, 37, {900});
  const Tensor values = randn({900, 3, 50});
  const Tensor added = zeros({37, 3, 50});
  const Tensor replaced = zeros({37, 3, 50});
  for (int i = 0; i < 900; ++i) {
    added[rows.at<int>(i)] += values[i];
    replaced[rows.at<int>(i)] = values[i];
  }
  const Tensor places = broadcast_to(reshape(rows, {-1, 1, 1}), values.shape());
  for (const int threads : {1, 3}) {
    with_threads(threads, [&] {
      for (const Tensor& x : {zeros({37, 3, 50}), transpose(zeros({50, 3, 37}))}) {
        CHECK(identical(index_add(x, 0, rows, values), added));
        CHECK(identical(scatter_add(x, 0, contiguous(places), values), added));
        CHECK(identical(scatter(x, 0, places, values), replaced));
        x[rows] = values;
        CHECK(identical(x, replaced));
      }
    });
  }
}

TEST_CASE("sorting puts NaN last and keeps the order of ties, in short rows and long") {
  for (const int64_t copies : {1, 40}) {
    const Tensor x =
        repeat_interleave(tensor({NAN, 0.0F, -INFINITY, -NAN, -0.0F, INFINITY}), copies);
    const auto firsts = [&](const Tensor& indices) {
      return indices[Slice({}, {}, copies)] / copies;
    };
    check_values(firsts(argsort(x)), {2, 1, 4, 5, 0, 3});
    check_values(firsts(argsort(x, 0, true)), {0, 3, 5, 1, 4, 2});
    CHECK(topk(x, 1).indices.item<int>() == 0);
  }
  check_values(argsort(tensor<int64_t>({INT64_MAX, -1, INT64_MIN, INT64_MAX - 1})), {2, 1, 3, 0});
}
