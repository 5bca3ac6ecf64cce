// Compiles the source file named by HWY_TARGET_INCLUDE once per SIMD target. Each pass puts its
// code in spool::kernels::HWY_NAMESPACE; the part under `#if HWY_ONCE` is compiled once and picks
// among them with SPOOL_DISPATCH. Every pass includes this header again, so it has no guard.

#ifndef HWY_DISABLED_TARGETS
#ifdef __x86_64__
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SCALAR))
// The baseline is scalar. Emulated vectors would add a megabyte to every program, and a third to
// the kernels' build, for CPUs that few train on.
#define HWY_BROKEN_EMU128 1
#else
// Register tiles are arrays of vectors, which SVE's sizeless ones cannot form.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define HWY_COMPILE_ONLY_STATIC
#endif
#endif

#include <hwy/foreach_target.h>

#include <spool/kernels/simd/dispatch.hpp>
#include <spool/kernels/simd/vec.hpp>
