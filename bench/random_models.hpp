#pragma once

#include <cstdint>

#include "workloads.hpp"

namespace spool::bench {

/// A perceptron, convolutional, recurrent or attention model of random shape, which no kernel was
/// tuned for. Its name is a recipe such as "input,8,20 linear,20,7 relu linear,7,3", from which
/// peers/torch_steps.py builds the same model.
Workload random_workload(std::uint64_t seed);

}  // namespace spool::bench
