// Without this, Highway 1.0 does not compile under -march=native on the newest CPUs.
#define HWY_WANT_AVX3_DL
#include <hwy/targets.h>

#include <algorithm>
#include <cstdlib>
#include <spool/core/internal/check.hpp>
#include <spool/core/simd.hpp>

namespace spool {
namespace {

SimdTarget initial_target() {
  const std::vector<SimdTarget> supported = supported_simd_targets();
  const char* wanted = std::getenv("SPOOL_SIMD");
  if (wanted == nullptr || *wanted == '\0') return supported.front();
  std::string names;
  for (const SimdTarget target : supported) {
    if (to_string(target) == wanted) return target;
    names += format_message(" {}", target);
  }
  fail("SPOOL_SIMD is \"{}\", but this CPU runs only:{}", wanted, names);
}

SimdTarget& chosen_target() {
  static SimdTarget target = initial_target();
  return target;
}

}  // namespace

std::vector<SimdTarget> supported_simd_targets() {
  const std::int64_t supported = hwy::SupportedTargets();
  std::vector<SimdTarget> targets;
  if ((supported & HWY_AVX3) != 0) targets.push_back(SimdTarget::Avx512);
  if ((supported & HWY_AVX2) != 0) targets.push_back(SimdTarget::Avx2);
  targets.push_back(SimdTarget::Baseline);
  return targets;
}

SimdTarget simd_target() { return chosen_target(); }

void set_simd_target(SimdTarget target) {
  check(std::ranges::contains(supported_simd_targets(), target),
        "set_simd_target: this CPU cannot run {}", target);
  chosen_target() = target;
}

std::string_view to_string(SimdTarget target) {
  if (target == SimdTarget::Avx512) return "avx512";
  if (target == SimdTarget::Avx2) return "avx2";
  return HWY_ARCH_ARM ? "neon" : "baseline";
}

}  // namespace spool
