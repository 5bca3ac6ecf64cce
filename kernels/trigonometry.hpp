#pragma once

#include <spool/kernels/map.hpp>

namespace spool::kernels {

/// Of (x).
extern const Formula sin, cos, tan, asin, acos, atan, sinh, cosh, asinh, acosh, atanh;

/// Of (y, x).
extern const Formula atan2;

/// Of (grad, own, other): the gradient of atan2's operand `own`. The setting is 1 for y, -1 for x.
extern const Formula atan2_backward;

}  // namespace spool::kernels
