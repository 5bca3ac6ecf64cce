// What the op table cannot show: the rules for dtypes, rounding, zeros and NaN.

#include <cmath>
#include <cstdlib>
#include <spool/autograd/autograd.hpp>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;

TEST_CASE("plain numbers still reach the standard functions") {
  static_assert(std::is_same_v<decltype(abs(-1)), int>);
  static_assert(std::is_same_v<decltype(pow(2, 3)), double>);
  CHECK(sqrt(4.0) + fmod(7, 4) + atan2(0, 1) + remainder(7.0, 3) + div(7, 2).quot == 9);
}

TEST_CASE("a uint8 tensor may have more than 2^31 elements") {
  constexpr int64_t kCount = (int64_t{1} << 31) + 6;
  const Tensor x = ones({kCount}, DType::UInt8);
  x[kCount - 2] = 7;
  x += 1;
  CHECK(x.at<int>(-1) == 2);
  CHECK(sum(x).item<int64_t>() == 2 * kCount + 6);
  CHECK(argmax(x).item<int64_t>() == kCount - 2);
}

TEST_CASE("rounding and division follow Python") {
  check_values(round(tensor({0.5, 1.5, 2.5})), {0, 2, 2});
  check_values(remainder(tensor({-7}), 3), {2});
  check_values(floor_divide(tensor({-7}), 2), {-4});
  check_values(floor_divide(tensor({1.0}), 0.1), {9});
  CHECK(floor_divide(tensor({INT64_MIN}), -1).item<int64_t>() == INT64_MIN);
  CHECK(remainder(tensor({INT64_MIN}), -1).item<int64_t>() == 0);
  const Tensor range = reshape(arange(10100), {101, 100});
  CHECK(sum(range, 0).at<int>(0) == 505000);
  CHECK(sum(range, 1).at<int>(0) == 4950);
}

TEST_CASE("NaN propagates through extremes, and argmax finds it") {
  const Tensor x = tensor({1.0F, NAN, 3.0F, NAN});
  for_each_simd_target([&] {
    for (const Tensor& y :
         {min(x), max(x), minimum(x[1], 0), maximum(0, x[1]), step(x[1]), clamp(x[1], 0, 1)})
      CHECK(std::isnan(y.item<float>()));
    check_values(argmax(x), {1});
    check_values(argmin(reshape(x, {2, 2}), 0), {0, 0});
  });
}

TEST_CASE("products have first and second derivatives at zeros") {
  const Tensor x = tensor({2.0, 0.0, 3.0, 0.0, -1.5, 0.5, 0.0, 4.0}, {2, 4}).set_requires_grad();
  for (const bool exclusive : {false, true}) {
    for (const bool reverse : {false, true}) {
      CHECK_NOTHROW(gradcheck(
          [&](const std::vector<Tensor>& in) { return cumprod(in[0], 1, {exclusive, reverse}); },
          {x}));
    }
  }
  const auto slope = [](const std::vector<Tensor>& in) {
    return grad({sum(prod(in[0], 1))}, in, {.create_graph = true})[0];
  };
  check_values(slope({x}), {0, 0, 0, 0, 0, 0, -3, 0});
  CHECK_NOTHROW(gradcheck(slope, {x}));
}

TEST_CASE("dtypes are promoted as in PyTorch") {
  // torch.result_type, with the digits counting through DType. A row is for a tensor with axes.
  // complex64 stands in for PyTorch's other complex types.
  const std::array with_tensor{"012345678", "112345678", "222345678", "333345678", "444446678",
                               "555565678", "666666678", "777777778", "888888888"};
  const std::array with_scalar{"012345678", "111145678", "222245678", "333345678", "444444448",
                               "555555558", "666666668", "777777778", "888888888"};
  const std::array with_number{"036", "116", "226", "336", "444",
                               "555", "666", "777", "888"};  // Of true, 1 and 1.0.
  const auto digit = [](const Tensor& x) {
    return static_cast<char>('0' + static_cast<int>(x.dtype()));
  };
  for (std::size_t a = 0; a < with_tensor.size(); ++a) {
    const Tensor x = ones({2}, static_cast<DType>(a));
    std::string tensors;
    std::string scalars;
    for (std::size_t b = 0; b < with_tensor.size(); ++b) {
      tensors += digit(x + ones({2}, static_cast<DType>(b)));
      scalars += digit(ones({}, static_cast<DType>(b)) * x);
    }
    CHECK(tensors == with_tensor[a]);
    CHECK(scalars == with_scalar[a]);
    CHECK(std::string{digit(x + true), digit(1 * x), digit(x + 1.0)} == with_number[a]);
  }
}

TEST_CASE("narrow integers wrap around, but are compared with numbers in full") {
  const Tensor bytes = tensor<uint8_t>({200, 44});
  check_values(bytes + bytes, {144, 88});
  check_values(bytes * 3, {88, 132});
  check_values(bytes == 300, {0, 0});
  check_values(maximum(bytes, -1), {200, 44});
  check_values(tensor({INT32_MAX}) + 1, {INT32_MIN}, 0);
  check_values((bytes > 0) + (bytes > 0), {1, 1});
}

TEST_CASE("compound assignment works in place and keeps the dtype") {
  const Tensor x = tensor({7, -7});
  ((x += 3) *= 2) -= tensor({1, 2});
  CHECK(identical(x %= 6, tensor({1, 2})));
  check_error([&] { x /= 2; }, {"operator/=", "float32", "int32"});
  check_error([&] { x %= 0; }, {"operator%=", "zero"});
}

TEST_CASE("complex gradients are conjugated") {
  // |z w|^2 has the gradient 2 |w|^2 z, and real(1 / z) has -1 / conj(z)^2.
  const Tensor z = complex(tensor({1.0F}), 2).set_requires_grad();
  const Tensor product = grad({square(abs(z * Complex64(3, -1)))}, {z})[0];
  check_values(concat({real(product), imag(product)}), {20, 40});
  const Tensor quotient = grad({real(1 / z)}, {z})[0];
  check_values(concat({real(quotient), imag(conj(quotient))}), {0.12, 0.16});
}
