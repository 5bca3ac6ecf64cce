#pragma once

#include <spool/autograd/tensor.hpp>

namespace spool {

/// How a loss combines its samples.
enum class Reduction : std::uint8_t { None, Mean, Sum };

/// Options of cross_entropy().
struct CrossEntropyOptions {
  int64_t ignore_index = -100;  ///< Targets with this value add nothing, and are not counted.
  Reduction reduction = Reduction::Mean;
};

/// -log(softmax(logits)) at each target class. `logits` is [C], [N, C] or [N, C, ...], and the
/// integer `target` has that shape without C.
Tensor cross_entropy(const Tensor& logits, const Tensor& target,
                     const CrossEntropyOptions& options = {});

}  // namespace spool
