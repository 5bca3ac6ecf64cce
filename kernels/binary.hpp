#pragma once

#include <spool/kernels/map.hpp>

namespace spool::kernels {

/// Of (a, b). Integers wrap around.
extern const Formula add, sub, mul, div;

/// Of (a, b), giving one or zero.
extern const Formula equal, not_equal, less, less_equal, greater, greater_equal;

/// Of (condition, a, b): a where the condition is not zero, else b.
extern const Formula where;

}  // namespace spool::kernels
