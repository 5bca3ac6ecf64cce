#include <cmath>
#include <sstream>

#include "support/checks.hpp"

using namespace spool;

namespace {

std::string text_of(const Tensor& x) {
  std::ostringstream stream;
  stream << x;
  return stream.str();
}

}  // namespace

// The expected texts are what NumPy 2.5 prints.
TEST_CASE("tensors print as NumPy's arrays do") {
  CHECK(text_of(tensor({21.0F, 33.0F, 27.0F, 39.0F}, {2, 2})) ==
        "[[21. 33.]\n"
        " [27. 39.]]");
  CHECK(text_of(tensor({-1.5F, 0.1F, 10.0F, NAN})) == "[-1.5  0.1 10.   nan]");
  CHECK(text_of(tensor({1.0 / 3, 2.0})) == "[0.33333333 2.        ]");
  CHECK(text_of(tensor({1e-5F, 1.25F, -INFINITY})) == "[1.00e-05 1.25e+00     -inf]");
  CHECK(text_of(tensor({1e-100, 1.5})) == "[1.0e-100 1.5e+000]");
  CHECK(text_of(tensor({true, false})) == "[ True False]");
  CHECK(text_of(tensor({Complex64(1, 2), Complex64(0.5, -1.25)})) == "[1. +2.j   0.5-1.25j]");
  CHECK(text_of(tensor({"a", "it's", "\"'\n"})) == "['a' \"it's\" '\"\\'\\n']");
  CHECK(text_of(full({}, 1.0)) == "1.0");
  CHECK(text_of(full({}, 1e7)) == "1e+07");
  CHECK(text_of(full({}, Complex64(1, -2))) == "(1-2j)");
  CHECK(text_of(full({}, "a")) == "a");
  CHECK(text_of(zeros({0, 3})) == "[]");
  CHECK(text_of(reshape(arange(-2, 2), {2, 1, 2})) ==
        "[[[-2 -1]]\n"
        "\n"
        " [[ 0  1]]]");
  CHECK(text_of(arange(30)) ==
        "[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23\n"
        " 24 25 26 27 28 29]");
  CHECK(text_of(reshape(arange(1400), {7, 200})) ==
        "[[   0    1    2 ...  197  198  199]\n"
        " [ 200  201  202 ...  397  398  399]\n"
        " [ 400  401  402 ...  597  598  599]\n"
        " ...\n"
        " [ 800  801  802 ...  997  998  999]\n"
        " [1000 1001 1002 ... 1197 1198 1199]\n"
        " [1200 1201 1202 ... 1397 1398 1399]]");
}

TEST_CASE("tensors that NumPy lacks print too") {
  CHECK(text_of(Tensor()) == "undefined");
  CHECK(text_of(cast(tensor({0.1, 3.14159}), DType::BFloat16)) == "[0.1  3.14]");
}

TEST_CASE("std::format takes tensors, shapes and dtypes") {
  const Tensor x = tensor({21.0F, 0.125F, 27.0F, 39.0F}, {2, 2});
  CHECK(std::format("{}", x) == text_of(x));
  CHECK(std::format("{} {}", x[Slice(), 0], Tensor()) == "[21. 27.] undefined");
  CHECK(std::format("{:.2e}|{:{}.1f}", x[0, 1], x[1, 1], 6) == "1.25e-01|  39.0");
  CHECK(std::format("{:.>5}|{:7}|{:.1f}", full({}, 0.1), sum(arange(3)), x[0, 0]) ==
        "..0.1|3      |21.0");
  CHECK(std::format("{} {:>8}", x.shape(), x.dtype()) == "[2, 2]  float32");
  test::check_error([&] { return std::format("{:.2f}", x); }, {"item", "[2, 2]"});
}
