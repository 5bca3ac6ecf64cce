#pragma once

#include <spool/kernels/map.hpp>

namespace spool::kernels {

/// Of (x).
extern const Formula neg, abs, sign, floor, ceil, round, square, cube, sqrt, rsqrt, reciprocal, exp,
    expm1, log, log1p, conj, imag;

/// Of (x), giving one or zero.
extern const Formula is_nan, is_inf, is_finite;

/// Of (x), with the setting alpha.
extern const Formula step;

/// Of (x) and of (grad, x), with the settings low and high.
extern const Formula clamp, clamp_backward;

/// Of (grad, x): the gradient of x, from the gradient of the output.
extern const Formula abs_backward, square_backward;

/// Of (grad, y): the same, from the output y.
extern const Formula sqrt_backward, rsqrt_backward;

}  // namespace spool::kernels
