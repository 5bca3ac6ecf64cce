#pragma once

#include <spool/kernels/map.hpp>

namespace spool::kernels {

/// Of (x).
extern const Formula erf, lgamma, digamma;

/// Of (x), with the setting n: derivative n + 1 of lgamma.
extern const Formula polygamma;

}  // namespace spool::kernels
