// What the op table cannot show: accuracy at the extremes of range and size.

#include <bit>
#include <cmath>
#include <numbers>
#include <spool/autograd/autograd.hpp>
#include <support/checks.hpp>

namespace spool::test {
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

TEST_CASE("gelu is accurate in both tails") {
  const Tensor x = concat({arange(-20, 20, 1.0 / 64), tensor({-1e30F, 1e30F, 1e-30F})});
  const Tensor wide = cast(x, DType::Float64);
  const Tensor exact = wide * (1 + erf(wide / std::numbers::sqrt2)) / 2;
  for_each_simd_target([&] { CHECK(allclose(gelu(x), exact, 1e-6, 1e-7)); });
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

TEST_CASE("variance survives a large offset") {
  check_values(var(tensor({1e7F + 1, 1e7F + 2, 1e7F + 2})), {1.0 / 3});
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

}  // namespace
}  // namespace spool::test
