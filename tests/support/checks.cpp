#include "support/checks.hpp"

#include <cmath>
#include <cstring>
#include <spool/core/core.hpp>

namespace spool::test {
namespace {

struct OnExit {
  std::function<void()> action;
  ~OnExit() { action(); }
};

}  // namespace

void check_close(const Tensor& actual, const Tensor& expected, double tolerance) {
  REQUIRE(to_string(actual.shape()) == to_string(expected.shape()));
  check_values(actual, expected.to_vector<double>(), tolerance);
}

void check_values(const Tensor& actual, const std::vector<double>& expected, double tolerance) {
  const std::vector<double> values = actual.to_vector<double>();
  REQUIRE(values.size() == expected.size());
  double scale = 1;
  for (const double value : expected) {
    if (std::isfinite(value)) scale = std::max(scale, std::abs(value));
  }
  const auto agree = [&](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= tolerance * scale;
  };
  const auto [got, wanted] = std::mismatch(values.begin(), values.end(), expected.begin(), agree);
  const bool all_agree = got == values.end();
  CHECK_MESSAGE(all_agree, "element ", got - values.begin(), " is ", *got, ", expected ", *wanted,
                ", off by ", *got - *wanted);
}

bool identical(const Tensor& a, const Tensor& b) {
  if (a.shape() != b.shape() || a.dtype() != b.dtype()) return false;
  return std::memcmp(contiguous(a).array().data(), contiguous(b).array().data(),
                     a.numel() * size_of(a.dtype())) == 0;
}

void check_error(const std::function<void()>& action,
                 const std::vector<std::string_view>& fragments) {
  std::string message = "(nothing was thrown)";
  try {
    action();
  } catch (const Error& error) {
    message = error.what();
  }
  for (const std::string_view fragment : fragments) {
    const bool found = message.contains(fragment);
    CHECK_MESSAGE(found, "\"", std::string(fragment), "\" is not in: ", message);
  }
}

void for_each_simd_target(const std::function<void()>& body) {
  const OnExit restore{[previous = simd_target()] { set_simd_target(previous); }};
  for (const SimdTarget target : supported_simd_targets()) {
    INFO("SIMD target ", std::string(to_string(target)));
    set_simd_target(target);
    body();
  }
}

void with_threads(int count, const std::function<void()>& body) {
  const OnExit restore{[previous = get_num_threads()] { set_num_threads(previous); }};
  set_num_threads(count);
  body();
}

}  // namespace spool::test
