#pragma once

#include <spool/autograd/tensor.hpp>
#include <vector>

namespace spool {

/// What pad() puts beyond the edge of `a b c d`.
enum class PadMode : std::uint8_t {
  Constant,   ///< 0 0 | a b c d | 0 0
  Reflect,    ///< c b | a b c d | c b
  Replicate,  ///< a a | a b c d | d d
  Circular,   ///< c d | a b c d | a b
};

/// `x` with borders. `padding` is pairs of sizes before and after, from the last axis backwards:
/// {left, right, top, bottom}. A negative size crops. `value` is for PadMode::Constant.
Tensor pad(const Tensor& x, const std::vector<int64_t>& padding, PadMode mode = PadMode::Constant,
           const Operand& value = 0);

}  // namespace spool
