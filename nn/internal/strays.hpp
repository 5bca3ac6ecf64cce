#pragma once

// Finds layers that a model uses but has not registered, from the graph that it records. That also
// shows those which are reached through forward() or their weights, and so are never called.

#include <spool/nn/module.hpp>

namespace spool::nn::detail {

/// The advice that errors about a stray give.
inline constexpr std::string_view kHowToRegister =
    "Register it: `auto& layer = child(\"name\", ...)`, or an nn::ModuleList for several";

/// A position on the tape that is before every node yet to be recorded.
int64_t tape_position();

/// The layers in training mode, outside `model`, whose parameters went into `outputs` through nodes
/// recorded after `start`. Parameters that were passed as `inputs` do not count.
std::vector<const Module*> find_strays(const Module& model, int64_t start, const Tensors& inputs,
                                       const Tensors& outputs);

/// The parameters of `module` that require a gradient.
std::vector<Tensor> unfrozen_parameters(const Module& module);

/// Whether all of `parameters` collect gradients that nothing applies.
bool lack_trainer(const std::vector<Tensor>& parameters);

/// Makes a backward pass through `outputs` throw, if `layer` still lacks a trainer by then. The
/// error names `owner`, the class that failed to register it.
void refuse_gradients(Tensors& outputs, const Module& layer, const std::type_info& owner);

}  // namespace spool::nn::detail
