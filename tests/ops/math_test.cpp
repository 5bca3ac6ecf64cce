// What the op table cannot show: accuracy at the extremes of range and size, and dtype rules.

#include <bit>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <spool/autograd/autograd.hpp>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;

namespace {

struct MathFunction {
  std::string name;
  Tensor (*run)(const Tensor&);
  long double (*exact)(long double);
};

const std::vector<MathFunction> kFunctions{
    {"exp", exp, expl},
    {"expm1", expm1, expm1l},
    {"log", log, logl},
    {"log1p", log1p, log1pl},
    {"sin", sin, sinl},
    {"cos", cos, cosl},
    {"tan", tan, tanl},
    {"asin", asin, asinl},
    {"acos", acos, acosl},
    {"atan", atan, atanl},
    {"sinh", sinh, sinhl},
    {"cosh", cosh, coshl},
    {"tanh", tanh, tanhl},
    {"asinh", asinh, asinhl},
    {"acosh", acosh, acoshl},
    {"atanh", atanh, atanhl},
    {"erf", erf, erfl},
    {"lgamma", lgamma, lgammal},
    {"x^-1.75", [](const Tensor& x) { return pow(x, -1.75); },
     [](long double x) { return powl(x, -1.75L); }},
    {"floor", floor, floorl},
    {"ceil", ceil, ceill},
    {"round", round, nearbyintl},
    {"rsqrt", rsqrt, [](long double x) { return 1 / sqrtl(x); }},
    {"sigmoid", sigmoid, [](long double x) { return 1 / (1 + expl(-x)); }},
    {"x^7", [](const Tensor& x) { return pow(x, 7); },
     [](long double x) { return x * x * x * x * x * x * x; }},
    {"atan2", [](const Tensor& x) { return atan2(x, -3); },
     [](long double x) { return atan2l(x, -3); }},
};

// Evenly spaced bit patterns, evenly spaced everyday values, and the special ones.
template <class T, class Bits>
std::vector<T> sweep() {
  constexpr int kCount = 8191;
  using Limits = std::numeric_limits<T>;
  std::vector<T> values{0,
                        -T(0),
                        1,
                        -1,
                        Limits::infinity(),
                        -Limits::infinity(),
                        Limits::quiet_NaN(),
                        Limits::max(),
                        Limits::denorm_min()};
  for (int i = 0; i < kCount; ++i) {
    values.push_back(std::bit_cast<T>(~Bits() / kCount * i));
    values.push_back(static_cast<T>(std::sinh(15.0 * i / kCount - 7.5)));
  }
  return values;
}

template <class T>
double ulps_apart(T actual, long double exact) {
  const T rounded = static_cast<T>(exact);
  if (std::isnan(rounded) || std::isnan(actual))
    return std::isnan(rounded) == std::isnan(actual) ? 0 : HUGE_VAL;
  if (std::signbit(actual) != std::signbit(rounded)) return HUGE_VAL;
  if (actual == rounded) return 0;
  const T size = std::min(std::abs(rounded), std::numeric_limits<T>::max() / 2);
  return static_cast<double>(std::abs(actual - exact) / (std::nextafter(size, T(HUGE_VAL)) - size));
}

template <class T>
void check_ulps(const std::vector<T>& inputs) {
  for (const MathFunction& function : kFunctions) {
    std::vector<long double> exact(inputs.size());
    std::ranges::transform(inputs, exact.begin(), function.exact);
    for_each_simd_target([&] {
      const std::vector<T> actual = function.run(tensor(inputs)).template to_vector<T>();
      std::pair<double, T> worst;
      for (std::size_t i = 0; i < inputs.size(); ++i)
        worst = std::max(worst, {ulps_apart(actual[i], exact[i]), inputs[i]});
      INFO(function.name, " of ", worst.second, " in ", sizeof(T), " bytes");
      CHECK(worst.first <= 4);
    });
  }
}

}  // namespace

TEST_CASE("math functions are within 4 ulp over the whole range") {
  check_ulps(sweep<float, std::uint32_t>());
  check_ulps(sweep<double, std::uint64_t>());
}

TEST_CASE("the gradient of lgamma in float32 is that in float64, rounded") {
  const std::vector<float> inputs = sweep<float, std::uint32_t>();
  const auto slopes = [&](DType dtype) {
    const Tensor x = cast(tensor(inputs), dtype).set_requires_grad();
    return grad(sum(lgamma(x)), x).to_vector<double>();
  };
  const std::vector<double> exact = slopes(DType::Float64);
  for_each_simd_target([&] {
    const std::vector<double> actual = slopes(DType::Float32);
    double worst = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      worst = std::max(worst, ulps_apart(static_cast<float>(actual[i]), exact[i]));
    }
    CHECK(worst <= 4);
  });
}

TEST_CASE("plain numbers still reach the standard functions") {
  static_assert(std::is_same_v<decltype(abs(-1)), int>);
  static_assert(std::is_same_v<decltype(pow(2, 3)), double>);
  CHECK(sqrt(4.0) + fmod(7, 4) + atan2(0, 1) + remainder(7.0, 3) + div(7, 2).quot == 9);
}

TEST_CASE("sums of 10^8 elements stay accurate along any axis") {
  const Tensor tenths = full({100'000'000}, 0.1);
  const auto check_mean = [](const Tensor& x, int64_t axis) {
    const Tensor means = mean(x, axis);
    check_close(means * 10, ones_like(means), 1e-6);
  };
  check_mean(tenths, 0);
  for (const int64_t width : {2, 100}) {
    check_mean(reshape(tenths, {-1, width}), 0);
    check_mean(reshape(tenths, {width, -1}), 1);
  }
  CHECK(norm(tenths).item<double>() == doctest::Approx(1000).epsilon(1e-6));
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

TEST_CASE("variance survives a large offset") {
  check_values(var(tensor({1e7F + 1, 1e7F + 2, 1e7F + 2})), {1.0 / 3});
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

TEST_CASE("gelu is accurate in both tails") {
  const Tensor x = concat({arange(-20, 20, 1.0 / 64), tensor({-1e30F, 1e30F, 1e-30F})});
  const Tensor wide = cast(x, DType::Float64);
  const Tensor exact = wide * (1 + erf(wide / std::numbers::sqrt2)) / 2;
  for_each_simd_target([&] { CHECK(allclose(gelu(x), exact, 1e-6, 1e-7)); });
}

TEST_CASE("compound assignment works in place and keeps the dtype") {
  const Tensor x = tensor({7, -7});
  ((x += 3) *= 2) -= tensor({1, 2});
  CHECK(identical(x %= 6, tensor({1, 2})));
  check_error([&] { x /= 2; }, {"operator/=", "float32", "int32"});
  check_error([&] { x %= 0; }, {"operator%=", "zero"});
}

TEST_CASE("16-bit conversions of whole rows agree with those of one number") {
  const std::vector<float> values = sweep<float, std::uint32_t>();
  const auto check_round_trip = [&]<class Half>(Half /*type*/) {
    std::vector<float> expected(values.size());
    std::ranges::transform(values, expected.begin(), [](float x) -> float { return Half(x); });
    for_each_simd_target([&] {
      CHECK(allclose(cast(cast(tensor(values), dtype_of<Half>), DType::Float32), tensor(expected),
                     0, 0, true));
    });
  };
  check_round_trip(Float16());
  check_round_trip(BFloat16());
}

TEST_CASE("log2 and log10 are exact at powers of their base") {
  for_each_simd_target([] {
    for (const DType dtype : {DType::Float32, DType::Float64}) {
      for (int n = -100; n <= 100; ++n)
        CHECK(log2(full({}, std::ldexp(1.0, n), dtype)).item() == n);
      double power = 1;
      for (int n = 0; n <= 22; ++n, power *= 10) CHECK(log10(full({}, power, dtype)).item() == n);
    }
  });
}

TEST_CASE("complex gradients are conjugated") {
  // |z w|^2 has the gradient 2 |w|^2 z, and real(1 / z) has -1 / conj(z)^2.
  const Tensor z = complex(tensor({1.0F}), 2).set_requires_grad();
  const Tensor product = grad({square(abs(z * Complex64(3, -1)))}, {z})[0];
  check_values(concat({real(product), imag(product)}), {20, 40});
  const Tensor quotient = grad({real(1 / z)}, {z})[0];
  check_values(concat({real(quotient), imag(conj(quotient))}), {0.12, 0.16});
}
