#pragma once

#include <spool/autograd/tensor.hpp>
#include <string>
#include <vector>

namespace spool::data {

/// `strings` as one uint8 vector, which a model can keep as a buffer and every file format holds.
Tensor pack_strings(const std::vector<std::string>& strings);

/// The strings that pack_strings() was given.
std::vector<std::string> unpack_strings(const Tensor& packed);

}  // namespace spool::data
