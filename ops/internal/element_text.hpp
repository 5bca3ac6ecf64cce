#pragma once

// Elements as NumPy writes them.

#include <spool/autograd/tensor.hpp>
#include <string>
#include <vector>

namespace spool {

/// The one element of `x`, standing alone.
std::string scalar_text(const Tensor& x);

/// Each element of `x`, in a format common to all, so that they line up in columns.
std::vector<std::string> column_texts(const Tensor& x);

}  // namespace spool
