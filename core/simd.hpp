#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace spool {

/// An instruction set that the kernels are compiled for. The baseline runs on every CPU of the
/// architecture; on ARM it is NEON.
enum class SimdTarget : std::uint8_t { Baseline, Avx2, Avx512 };

/// The targets that this CPU can run, fastest first.
std::vector<SimdTarget> supported_simd_targets();

/// The target in use: the one named by the environment variable SPOOL_SIMD, else the fastest.
SimdTarget simd_target();

/// Switches the whole process to `target`. No op may be running.
void set_simd_target(SimdTarget target);

/// "avx512", "avx2", "neon" or "baseline".
std::string_view to_string(SimdTarget target);

}  // namespace spool
