#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <initializer_list>
#include <spool/ops/ops.hpp>
#include <string_view>

namespace spool::test {

/// Checks that the shapes agree, and every element to within `tolerance` times the largest finite
/// expected magnitude (or times one, if that is more). NaN and infinities must match exactly.
void check_close(const Tensor& actual, const Tensor& expected, double tolerance = 1e-5);

/// Checks the elements, in row-major order, as check_close does.
void check_values(const Tensor& actual, const std::vector<double>& expected,
                  double tolerance = 1e-5);

/// A float32 vector that requires a gradient.
inline Tensor leaf(std::initializer_list<float> values) {
  return tensor(values).set_requires_grad();
}

/// Whether two tensors have one shape and dtype and the same bits.
bool identical(const Tensor& a, const Tensor& b);

/// Checks that `action` throws an Error whose message contains each of `fragments`.
void check_error(const std::function<void()>& action,
                 const std::vector<std::string_view>& fragments);

/// Runs `body` once on each SIMD target that this CPU has.
void for_each_simd_target(const std::function<void()>& body);

/// Runs `body` with `count` compute threads.
void with_threads(int count, const std::function<void()>& body);

}  // namespace spool::test
