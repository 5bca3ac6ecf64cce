#pragma once

#include <spool/kernels/map.hpp>

namespace spool::kernels {

/// Of (x).
extern const Formula sin, cos, tan, asin, acos, atan, sinh, cosh, asinh, acosh, atanh, erf, lgamma,
    digamma;

/// Of (x), with the setting n: derivative n + 1 of lgamma.
extern const Formula polygamma;

/// Of (x), with the exponent as a setting.
extern const Formula pow_by_setting;

/// Of (a, b).
extern const Formula atan2, pow;

/// Of (grad, own, other): the gradient of atan2's operand `own`. The setting is 1 for y, -1 for x.
extern const Formula atan2_backward;

}  // namespace spool::kernels
