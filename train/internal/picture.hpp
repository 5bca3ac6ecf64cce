#pragma once

#include <spool/autograd/tensor.hpp>

namespace spool::detail {

/// A model's `input` as a uint8 [C, H, W] of at most 128 pixels a side, or an undefined tensor if
/// it is no picture. Values that are not bytes, normalised ones say, are stretched over 0 to 255.
Tensor picture_of(const Tensor& input);

}  // namespace spool::detail
