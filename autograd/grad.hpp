#pragma once

#include <optional>
#include <spool/autograd/tensor.hpp>
#include <vector>

namespace spool {

/// Options of grad().
struct GradOptions {
  /// One gradient per output. May be left out when each output has one element.
  std::vector<Tensor> grad_outputs = {};
  /// Keep the saved tensors, so that the graph can be used again. Defaults to `create_graph`.
  std::optional<bool> retain_graph = {};
  /// Record the backward pass, so that the results can be differentiated in turn.
  bool create_graph = false;
  /// Give an undefined tensor, rather than an error, for an input that no gradient reaches.
  bool allow_unused = false;
  /// Give zeros for such an input.
  bool materialize_grads = false;
};

/// The gradient of the sum of `outputs` with respect to each of `inputs`. Only what they need is
/// computed, and no leaf's grad() changes.
std::vector<Tensor> grad(const std::vector<Tensor>& outputs, const std::vector<Tensor>& inputs,
                         const GradOptions& options = {});

/// grad() for one output and one input. A template only so that `grad({y}, {x})` means lists.
template <std::derived_from<Tensor> Input>
Tensor grad(const Tensor& output, const Input& input, const GradOptions& options = {}) {
  return grad(std::vector<Tensor>{output}, std::vector<Tensor>{input}, options)[0];
}

}  // namespace spool
