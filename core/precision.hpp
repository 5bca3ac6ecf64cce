#pragma once

#include <cstdint>

namespace spool {

/// How the factors of float32 products and convolutions are rounded. Sums, results, weights and
/// gradients are float32 either way.
enum class Precision : std::uint8_t {
  Float32,
  /// To bfloat16, wherever that is faster: in large enough products, on a CPU that
  /// has_bfloat16_products().
  BFloat16,
};

/// Float32 unless it was set.
Precision matmul_precision();

/// Sets it for the whole process, forward and backward. No op may be running.
void set_matmul_precision(Precision precision);

/// Whether the SIMD target in use has a bfloat16 dot product: AVX-512 or NEON with BF16.
bool has_bfloat16_products();

}  // namespace spool
