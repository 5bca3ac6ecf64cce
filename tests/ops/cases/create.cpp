#include "support/op_table.hpp"

namespace spool::test {
namespace {

// A row for an op without inputs.
void add_made(OpTable& table, const std::string& op, const std::function<Tensor()>& run,
              const Shape& shape, const std::vector<double>& values) {
  Ref expected(shape);
  expected.values = values;
  table.add({op,
             to_string(shape),
             {},
             [run](const Inputs&) { return run(); },
             [expected](const Refs&) { return expected; }});
}

void add_filled_like(OpTable& table, const std::string& op, Tensor (*run)(const Tensor&),
                     double value) {
  table.add({op,
             "a matrix",
             {{2, 3}},
             [run](const Inputs& in) { return run(in[0]); },
             [value](const Refs&) { return Ref({2, 3}, value); }});
}

void add_creation(OpTable& table) {
  static std::array<uint8_t, 8> bytes{1, 2, 3, 4, 5, 6, 7, 8};
  add_made(table, "tensor", [] { return tensor({1, 2, 3, 4}, {-1, 2}); }, {2, 2}, {1, 2, 3, 4});
  add_made(table, "tensor", [] { return tensor(std::vector{true, false}); }, {2}, {1, 0});
  add_made(table, "tensor", [] { return tensor(std::array{1.5F, 2.0F}, {2, 1}); }, {2, 1},
           {1.5, 2});
  add_made(table, "tensor", [] { return tensor(2.5F); }, {}, {2.5});
  add_made(table, "tensor", [] { return tensor<float>({2}); }, {1}, {2});
  add_made(table, "from_blob", [] { return from_blob(bytes.data(), {1, 3}); }, {1, 3}, {1, 2, 3});
  add_made(table, "from_pixels", [] { return from_pixels(bytes, 2, 1); }, {2, 1, 3},
           {1, 2, 3, 5, 6, 7});
  add_made(table, "from_pixels", [] { return from_pixels(bytes, 1, 2, 1); }, {1, 2, 1}, {1, 5});
  add_made(table, "empty", [] { return empty({2, 0}); }, {2, 0}, {});
  add_made(table, "zeros", [] { return zeros({2}); }, {2}, {0, 0});
  add_made(table, "ones", [] { return ones({}, DType::BFloat16); }, {}, {1});
  add_made(table, "full", [] { return full({2}, 2.5); }, {2}, {2.5, 2.5});
  add_made(table, "arange", [] { return arange(5, 0, -2); }, {3}, {5, 3, 1});
  add_made(table, "arange", [] { return arange(0, 1, 0.25); }, {4}, {0, 0.25, 0.5, 0.75});
  add_made(table, "linspace", [] { return linspace(1, -1, 5); }, {5}, {1, 0.5, 0, -0.5, -1});
  add_made(table, "linspace", [] { return linspace(3, 9, 1); }, {1}, {3});
  add_made(table, "eye", [] { return eye(2, 3); }, {2, 3}, {1, 0, 0, 0, 1, 0});
  add_made(table, "eye", [] { return eye(0); }, {0, 0}, {});
  add_made(table, "one_hot", [] { return one_hot(tensor({2, 0})); }, {2, 3}, {0, 0, 1, 1, 0, 0});
  add_made(table, "one_hot", [] { return one_hot(tensor({1}, {}), 3, {.on = 0.75, .off = -2}); },
           {3}, {-2, 0.75, -2});
  add_filled_like(
      table, "empty_like",
      [](const Tensor& x) {
        const Tensor y = empty_like(x);
        fill(y, 3);
        return y;
      },
      3);
  add_filled_like(table, "zeros_like", [](const Tensor& x) { return zeros_like(x); }, 0);
  add_filled_like(table, "ones_like", [](const Tensor& x) { return ones_like(x); }, 1);
  add_filled_like(table, "full_like", [](const Tensor& x) { return full_like(x, 7); }, 7);
  table.add_unary("detach", detach, [](double x) { return x; });
  table.add_unary(
      "cast", [](const Tensor& x) { return cast(x, DType::Float64); }, [](double x) { return x; });
  table.add_unary(
      "cast", [](const Tensor& x) { return cast(x, DType::Int32); },
      [](double x) { return static_cast<int>(x); });

  table.add_error("tensor", [] { tensor({1, 2, 3}, {2, 2}); }, {"3 values", "[2, 2]"});
  table.add_error("from_blob", [] { from_blob(nullptr, {1}); }, {"null"});
  table.add_error("from_pixels", [] { from_pixels(bytes, 2, 2); }, {"8 bytes"});
  table.add_error("from_pixels", [] { from_pixels(bytes, 2, 1, 5); }, {"5 channels"});
  table.add_error("empty", [] { empty({-1}); }, {"[-1]"});
  table.add_error("empty_like", [] { empty_like(Tensor()); }, {"undefined"});
  table.add_error("zeros", [] { zeros({2, -1}); }, {"[2, -1]"});
  table.add_error("ones", [] { ones({2}, DType::String); }, {"string"});
  table.add_error("full", [] { full({1}, 300, DType::UInt8); }, {"300", "uint8"});
  table.add_error("full", [] { full({2}, ones({2})); }, {"one number"});
  table.add_error("zeros_like", [] { zeros_like(tensor({"a"})); }, {"string"});
  table.add_error("ones_like", [] { ones_like(tensor({"a"})); }, {"string"});
  table.add_error("full_like", [] { full_like(ones({2}), "a"); }, {"string", "float32"});
  table.add_error("cast", [] { cast(tensor({"1"}), DType::Int32); }, {"string", "int32"});
  table.add_error("arange", [] { arange(0, 3, 0); }, {"steps of 0"});
  table.add_error("linspace", [] { linspace(0, 1, -1); }, {"-1"});
  table.add_error("eye", [] { eye(-1); }, {"negative"});
  table.add_error("one_hot", [] { one_hot(tensor({3}), 3); }, {"3", "[0, 3)"});
  table.add_error("one_hot", [] { one_hot(tensor({INT64_MAX - 1})); }, {"too many"});
}

// These rows have one possible result each. random_test.cpp checks the distributions.
void add_random(OpTable& table) {
  add_made(table, "rand", [] { return cast(rand({3}), DType::Int32); }, {3}, {0, 0, 0});
  add_made(table, "randn", [] { return randn({0, 2}); }, {0, 2}, {});
  add_made(table, "rand_like", [] { return cast(rand_like(ones({2})), DType::Int32); }, {2},
           {0, 0});
  add_made(table, "randn_like", [] { return randn_like(ones({0, 2})); }, {0, 2}, {});
  add_made(table, "truncated_normal",
           [] { return cast(truncated_normal({2}, 4.1, 4.9), DType::Int32); }, {2}, {4, 4});
  add_made(table, "randint", [] { return randint(-3, -2, {2}); }, {2}, {-3, -3});
  add_made(table, "randperm", [] { return sort(randperm(4)).values; }, {4}, {0, 1, 2, 3});
  add_made(table, "bernoulli", [] { return bernoulli(tensor({0.0, 1.0})); }, {2}, {0, 1});
  add_made(table, "multinomial", [] { return multinomial(flip(eye(2), 0), 2, true); }, {2, 2},
           {1, 1, 0, 0});

  table.add_error("rand", [] { rand({1}, {.dtype = DType::Int32}); }, {"int32"});
  table.add_error("randn", [] { randn({-1}); }, {"[-1]"});
  table.add_error("rand_like", [] { rand_like(arange(2)); }, {"int64"});
  table.add_error("randn_like", [] { randn_like(arange(2)); }, {"int64"});
  table.add_error("truncated_normal", [] { truncated_normal({1}, 1, 1); }, {"empty"});
  table.add_error("truncated_normal", [] { truncated_normal({1}, 50, 60); }, {"within 35"});
  table.add_error("randint", [] { randint(0, 257, {1}, {.dtype = DType::UInt8}); },
                  {"uint8", "257"});
  table.add_error("randperm", [] { randperm(300, {.dtype = DType::BFloat16}); }, {"bfloat16"});
  table.add_error("bernoulli", [] { bernoulli(tensor({0.5, 1.5})); }, {"1.5"});
  table.add_error("multinomial", [] { multinomial(tensor({1.0, -1.0}), 1); }, {"-1"});
  table.add_error("multinomial", [] { multinomial(tensor({1.0, 0.0}), 2); }, {"needs 2"});
}

const OpFamily family("create", [](OpTable& table) {
  add_creation(table);
  add_random(table);
});

}  // namespace
}  // namespace spool::test
