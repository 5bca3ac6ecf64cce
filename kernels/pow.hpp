#pragma once

#include <spool/kernels/map.hpp>

namespace spool::kernels {

/// Of (base, exponent).
extern const Formula pow;

/// Of (x), with the exponent as a setting.
extern const Formula pow_by_setting;

}  // namespace spool::kernels
