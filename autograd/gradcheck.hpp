#pragma once

#include <cstdint>
#include <functional>
#include <spool/autograd/tensor.hpp>
#include <vector>

namespace spool {

/// Options of gradcheck().
struct GradcheckOptions {
  double eps = 1e-6;   ///< The step of the central differences.
  double atol = 1e-6;  ///< A gradient may be off by `atol + rtol * |expected|`.
  double rtol = 1e-5;  ///< The relative part of that allowance.
  /// An input with more elements than this is probed at this many, drawn at random.
  int64_t max_probes = 64;
  std::uint64_t seed = 0;  ///< Of the upstream gradient and the choice of elements.
};

/// A function under test.
using TensorFunction = std::function<Tensor(const std::vector<Tensor>&)>;

/// Compares backward with finite differences, under a random upstream gradient, for each of
/// `inputs` that requires a gradient; those must be float64. Throws an Error that gives the first
/// element to disagree, and otherwise returns true. The inputs are nudged in place and restored.
bool gradcheck(const TensorFunction& f, const std::vector<Tensor>& inputs,
               const GradcheckOptions& options = {});

}  // namespace spool
