#pragma once

#include <spool/autograd/state_dict.hpp>
#include <spool/core/memory.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"

namespace spool::test {

/// A file name for each format that holds a whole state.
inline constexpr const char* kStateFiles[] = {"a.spool", "a.safetensors", "a.npz"};

inline void check_same(const StateDict& actual, const StateDict& expected) {
  REQUIRE(actual.size() == expected.size());
  for (const auto& [name, value] : expected) {
    const std::string& key = name;
    CAPTURE(key);
    CHECK(identical(actual.at(name), value));
  }
}

/// The first `bytes` of `value`, little-endian.
inline std::string number(int64_t value, int bytes = 8) {
  return {reinterpret_cast<const char*>(&value), static_cast<std::size_t>(bytes)};
}

/// The most bytes of tensors that `action` has at once.
inline int64_t peak_growth(const std::function<void()>& action) {
  reset_peak_memory();
  const int64_t before = memory_stats().peak;
  action();
  return memory_stats().peak - before;
}

}  // namespace spool::test
