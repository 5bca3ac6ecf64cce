#pragma once

#include <cstdint>

namespace spool {

/// Bytes of tensor memory, over all threads.
struct MemoryStats {
  std::int64_t live = 0;      ///< In use now.
  std::int64_t peak = 0;      ///< The most in use at once since reset_peak_memory().
  std::int64_t reserved = 0;  ///< Held by the pool, in use or not. Untouched parts cost no RAM.
};

/// The pool's current figures.
MemoryStats memory_stats();

/// Starts measuring the peak again, from what is live now.
void reset_peak_memory();

/// Returns the pool's unused memory to the system.
void release_memory();

}  // namespace spool
