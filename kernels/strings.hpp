#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

/// Copies the strings of `from`, broadcast, into `to`. Throws unless both hold strings.
void copy_strings(const Array& to, const Array& from);

/// Sets the int32 `out` to -1, 0 or 1, as `a`'s bytes sort before, with or after `b`'s.
void compare_strings(const Array& out, const Array& a, const Array& b);

}  // namespace spool::kernels
