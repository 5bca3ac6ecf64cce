#pragma once

// Finds layers that a model uses but has not registered, from the graph that it records. That also
// shows those which are reached through forward() or their weights, and so are never called.

#include <spool/nn/module.hpp>

namespace spool::nn::detail {

/// The name of the node that follows a stray which has already been noticed.
inline constexpr std::string_view kStrayGuard = "unregistered_layer";

/// A position on the tape that is before every node yet to be recorded.
int64_t tape_position();

/// The layers in training mode, outside `model`, whose parameters went into `outputs` through nodes
/// recorded after `start`. Parameters that were passed as `inputs` do not count.
std::vector<const Module*> find_strays(const Module& model, int64_t start, const Tensors& inputs,
                                       const Tensors& outputs);

}  // namespace spool::nn::detail
