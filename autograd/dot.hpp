#pragma once

#include <spool/autograd/tensor.hpp>
#include <string>
#include <utility>
#include <vector>

namespace spool {

/// The graph behind `output`, in Graphviz's dot language: ops with their settings, and shapes on
/// the arrows. Leaves are labelled from `names`, such as a model's named_parameters().
std::string to_dot(const Tensor& output,
                   const std::vector<std::pair<std::string, Tensor>>& names = {});

}  // namespace spool
