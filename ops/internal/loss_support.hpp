#pragma once

// What the losses share with each other and with their modules.

#include <spool/ops/internal/support.hpp>

namespace spool {

/// `losses` combined as `reduction` says, and only then rounded to `dtype`.
Tensor reduce_losses(const Tensor& losses, Reduction reduction, DType dtype);

/// `other` in the dtype that a loss of `input` is computed in. Throws unless `input` is
/// floating-point and `other`, which errors call `name`, is real and of the same shape.
Tensor counterpart(std::string_view op, std::string_view name, const Tensor& other,
                   const Tensor& input);

/// max(x, 0). Unlike relu(), it has a gradient at zero, as PyTorch's margin losses do.
inline Tensor hinge(const Tensor& x) { return clamp(x, 0, {}); }

/// Throws unless each element of `target` is 1 or -1.
void check_signs(std::string_view op, const Tensor& target);

/// Each throws, naming `who`, if an option is wrong whatever the input.
void check_options(std::string_view who, const HuberOptions& options);
void check_options(std::string_view who, const SmoothL1Options& options);
void check_options(std::string_view who, const HingeOptions& options);
void check_options(std::string_view who, const CrossEntropyOptions& options);
void check_options(std::string_view who, const NLLOptions& options);
void check_options(std::string_view who, const CosineEmbeddingOptions& options);
void check_options(std::string_view who, const TripletMarginOptions& options);
void check_options(std::string_view who, const CTCOptions& options);

}  // namespace spool
