#pragma once

#include <spool/core/array.hpp>

namespace spool::data {

/// {height, width} from one or two positive sizes. Errors name `who`.
Dims height_and_width(std::string_view who, const Ints& size);

/// Stretches `image` [C, H, W] to `size`, in its dtype and row-major. The filter is bilinear, and
/// widens when it shrinks, so that every pixel counts and fine patterns do not alias.
Array resample(const Array& image, const Dims& size);

/// `image` [C, H, W] upside down (`axis` 1) or with left and right swapped (2), row-major.
Array mirrored(const Array& image, int64_t axis);

}  // namespace spool::data
