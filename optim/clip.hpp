#pragma once

// Limits on gradients, for between backward and step. They change the gradients in place, and skip
// parameters that have none.

#include <spool/autograd/tensor.hpp>
#include <vector>

namespace spool::optim {

/// Options of clip_grad_norm().
struct ClipOptions {
  double norm_type = 2;             ///< The p of the p-norm; infinity means the largest magnitude.
  bool error_if_nonfinite = false;  ///< Throw if the norm is infinite or NaN, and change nothing.
};

/// Scales all gradients by one factor, so that their joint norm is at most `max_norm`. Returns the
/// norm that they had.
double clip_grad_norm(const std::vector<Tensor>& parameters, double max_norm,
                      const ClipOptions& options = {});

/// Clamps each element of each gradient between `-clip_value` and `clip_value`. NaN stays.
void clip_grad_value(const std::vector<Tensor>& parameters, double clip_value);

}  // namespace spool::optim
