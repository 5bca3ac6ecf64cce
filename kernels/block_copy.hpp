#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

/// copy() for numbers of one dtype whose inner axes are too short to make good tiles, as in a pixel
/// shuffle. It lists the offsets within a block of several axes, and moves every block by that
/// list.
void copy_blocks(const Array& to, const Array& from);

}  // namespace spool::kernels
