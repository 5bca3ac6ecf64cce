#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

#include <spool/core/precision.hpp>
#include <spool/core/simd.hpp>

namespace spool {
namespace {

Precision chosen = Precision::Float32;

}  // namespace

Precision matmul_precision() { return chosen; }

void set_matmul_precision(Precision precision) { chosen = precision; }

bool has_bfloat16_products() {
#ifdef __x86_64__
  return simd_target() == SimdTarget::Avx512 && __builtin_cpu_supports("avx512bf16");
#elif defined(__aarch64__) && defined(__linux__)
  return (getauxval(AT_HWCAP2) & HWCAP2_BF16) != 0;
#else
  return false;
#endif
}

}  // namespace spool
