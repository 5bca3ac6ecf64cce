#pragma once

#include <spool/kernels/map.hpp>

namespace spool::kernels {

/// Of (a, b). Integers wrap around.
extern const Formula add, sub, mul, div, squared_difference, minimum, maximum, make_complex;

/// Of complex (a, b): a + i b.
extern const Formula add_times_i;

/// Of (a, b). An integer b must not be zero.
extern const Formula floor_divide, remainder, fmod;

/// Of (grad, a, b, rest): the gradient of b, where `rest` is the remainder or the fmod.
extern const Formula modulo_backward;

/// Of (grad, a, b): a's share of the gradient of maximum(a, b), or b's of minimum(a, b).
extern const Formula maximum_backward;

/// Of (a, b), giving one or zero.
extern const Formula equal, not_equal, less, less_equal, greater, greater_equal;

/// Of (a, b): one where a is b or is NaN, else zero.
extern const Formula equal_or_nan;

/// Of (condition, a, b): a where the condition is not zero, else b.
extern const Formula where;

}  // namespace spool::kernels
