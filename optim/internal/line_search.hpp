#pragma once

#include <spool/autograd/tensor.hpp>
#include <spool/core/internal/function_ref.hpp>

namespace spool::optim {

/// The loss at a `distance` along a line, with its gradient and its slope along the line.
struct Trial {
  double distance = 0;
  double loss = 0;
  double slope = 0;
  Tensor grad;
};

/// Looks for a point that meets the strong Wolfe conditions, as in Nocedal and Wright's Numerical
/// Optimization. It tries `distance` first and at most `retries` others, stops at intervals under
/// `resolution`, and returns the best point, which may be the `origin`.
Trial strong_wolfe_search(const Trial& origin, double distance, int64_t retries, double resolution,
                          FunctionRef<Trial(double)> evaluate);

}  // namespace spool::optim
