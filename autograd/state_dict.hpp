#pragma once

#include <functional>
#include <map>
#include <spool/autograd/tensor.hpp>
#include <string>

namespace spool {

/// Tensors by name: the form in which modules, optimizers and schedules give and take their state.
using StateDict = std::map<std::string, Tensor, std::less<>>;

}  // namespace spool
