#include <string>
#include <support/checks.hpp>
#include <vector>

namespace spool::test {
namespace {

using Strings = std::vector<std::string>;

Strings strings_of(const Tensor& x) { return x.to_vector<std::string>(); }

TEST_CASE("strings are sliced, gathered, joined, written and compared") {
  const std::string long_text(100, 'z');
  const Tensor x = tensor(Strings{"a", "", long_text, "b"}, {2, 2});
  CHECK(x.dtype() == DType::String);
  CHECK(x.at<std::string>(1, 0) == long_text);
  CHECK(strings_of(transpose(x)[1]) == Strings{"", "b"});
  CHECK(strings_of(index_select(x, 1, tensor({0, 0}))) == Strings{"a", "a", long_text, long_text});
  CHECK(strings_of(concat({x[0], full({1}, "c")})) == Strings{"a", "", "c"});
  CHECK(strings_of(pad(flip(x[0], 0), {1, 0}, PadMode::Constant, "-")) == Strings{"-", "", "a"});
  check_values(x == "a", {1, 0, 0, 0});
  check_values(x < x[1], {1, 1, 0, 0});

  const Tensor y = clone(x);
  y[y != "a"] = long_text;
  y[{1, 1}] = "c";
  y[0] = y[{Slice(), 1}];
  CHECK(strings_of(y) == Strings{long_text, "c", long_text, "c"});
  CHECK(strings_of(x) == Strings{"a", "", long_text, "b"});
}

TEST_CASE("strings outlive the tensor that they were copied from") {
  const std::string long_text(100, 'z');
  const Tensor picked = tile(tensor({long_text}), 50000)[arange(40000)];
  CHECK(strings_of(picked) == Strings(40000, long_text));
}

TEST_CASE("other ops refuse strings by name") {
  const Tensor x = tensor({"1", "2"}, {1, 2});
  const std::pair<std::string_view, std::function<void()>> calls[] = {
      {"add", [&] { x + x; }},
      {"mul", [&] { 2 * x; }},
      {"operator+=", [&] { x += x; }},
      {"exp", [&] { exp(x); }},
      {"relu", [&] { relu(x); }},
      {"sum", [&] { sum(x); }},
      {"argmax", [&] { argmax(x); }},
      {"softmax", [&] { softmax(x, 1); }},
      {"matmul", [&] { matmul(x, transpose(x)); }},
      {"sort", [&] { sort(x); }},
      {"eq", [&] { eq(x, 1); }},
      {"concat", [&] { concat({x, ones({1, 2})}); }},
      {"fill", [&] { fill(x, 0); }},
      {"scatter_add", [&] { scatter_add(x, 0, tensor({0}, {1, 1}), x); }},
      {"set_requires_grad", [&] { x.set_requires_grad(); }},
      {"float32", [&] { x.at<float>(0, 0); }}};
  for (const auto& [name, call] : calls) check_error(call, {name, "string"});
}

}  // namespace
}  // namespace spool::test
