#pragma once

#include <algorithm>
#include <cstdint>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/function_ref.hpp>

namespace spool {

/// Calls `body(begin, end)` on consecutive pieces of [0, count), each `grain` long but the last.
/// The pieces never depend on the number of threads, so neither do results. A single piece, or a
/// call from inside another, runs on the calling thread. Workers take on the caller's
/// floating-point mode.
void parallel_for(std::int64_t count, std::int64_t grain,
                  FunctionRef<void(std::int64_t, std::int64_t)> body);

/// Calls `body(round, begin, end)` on those pieces for one round after another. Between brief
/// rounds the threads only wait for each other, which costs less than a parallel_for for each.
void parallel_rounds(std::int64_t rounds, std::int64_t count, std::int64_t grain,
                     FunctionRef<void(std::int64_t, std::int64_t, std::int64_t)> body);

/// Whether this runs within one of several pieces of a parallel_for, where splitting work further
/// gains nothing. The answer does not depend on the number of threads.
bool is_inside_piece();

/// The grain for items that each cost as much as adding `cost` pairs of floats.
constexpr std::int64_t grain_for(std::int64_t cost) {
  constexpr std::int64_t kWorthAThread = 32768;
  return std::max<std::int64_t>(1, kWorthAThread / std::max<std::int64_t>(cost, 1));
}

/// parallel_for over items that each have that `cost`, in pieces that 2, 4 or 8 threads can share
/// evenly. Three pieces would keep two threads as long as four.
void parallel_evenly(std::int64_t count, std::int64_t cost,
                     FunctionRef<void(std::int64_t, std::int64_t)> body);

}  // namespace spool
