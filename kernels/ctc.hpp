#pragma once

#include <span>
#include <spool/core/array.hpp>
#include <vector>

namespace spool::kernels {

/// One sample of a CTC batch.
struct Transcript {
  int64_t frames;                   ///< How many of its frames count.
  std::span<const int64_t> labels;  ///< Classes other than the blank.
};

/// Each sample's CTC loss, from row-major float32 or float64 `log_probs` [T, N, C]. If `slopes` is
/// defined, it is such an array of zeros, and gets each loss's derivative by its sample's frames.
/// With `zero_infinity`, an infinite loss becomes zero and has no derivative.
Array ctc(const Array& log_probs, const std::vector<Transcript>& samples, int64_t blank,
          bool zero_infinity, const Array& slopes);

}  // namespace spool::kernels
