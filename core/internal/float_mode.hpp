#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace spool {

/// Sets this thread's floating-point control register for a scope.
class FloatMode {
 public:
  explicit FloatMode(std::uint64_t mode) : previous_(current()), changed_(mode != previous_) {
    if (changed_) set(mode);
  }
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;
  ~FloatMode() {
    if (changed_) set(previous_);
  }

#if defined(__x86_64__)
  static constexpr std::uint64_t kFlushDenormals = 0x8040;  // Flush to zero, denormals are zero.
  static std::uint64_t current() { return _mm_getcsr(); }
  static void set(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t kFlushDenormals = 1U << 24U;
  static std::uint64_t current() {
    std::uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void set(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }
#else
  static constexpr std::uint64_t kFlushDenormals = 0;
  static std::uint64_t current() { return 0; }
  static void set(std::uint64_t /*mode*/) {}
#endif

 private:
  std::uint64_t previous_;
  bool changed_;
};

/// Treats denormals as zero for a scope, parallel_for included. Some CPUs take a hundred times
/// longer over them, and decaying weights and moments end up there.
struct FlushDenormals : FloatMode {
  FlushDenormals() : FloatMode(current() | kFlushDenormals) {}
};

}  // namespace spool
