#pragma once

#include <cstdint>

namespace spool {

/// `a / b` rounded up, for `a >= 0` and `b > 0`.
constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// The least multiple of `step` that is at least `a`.
constexpr std::int64_t round_up(std::int64_t a, std::int64_t step) {
  return ceil_div(a, step) * step;
}

}  // namespace spool
