#include <spool/autograd/grad.hpp>
#include <spool/autograd/internal/tape.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/kernels/copy.hpp>

namespace spool {

std::vector<Tensor> grad(const std::vector<Tensor>& outputs, const std::vector<Tensor>& inputs,
                         const GradOptions& options) {
  check(!inputs.empty(), "grad: the list of inputs is empty");
  std::vector<Tensor> seeds = options.grad_outputs;
  check(seeds.empty() || seeds.size() == outputs.size(), "grad: {} grad_outputs for {} outputs",
        seeds.size(), outputs.size());
  seeds.resize(outputs.size());

  std::vector<Tensor> grads = run_backward_pass(
      "grad", {outputs, seeds, inputs, options.retain_graph.value_or(options.create_graph),
               options.create_graph});
  const GradMode mode(options.create_graph);
  for (std::size_t i = 0; i < grads.size(); ++i) {
    Tensor& result = grads[i];
    if (result.defined()) {
      // Changing one result in place must not change another, or a seed.
      result = unshared(std::move(result));
    } else if (options.materialize_grads) {
      result = Tensor(kernels::full(inputs[i].shape(), 0, inputs[i].dtype()));
    } else {
      check(options.allow_unused,
            "grad: no gradient reaches input {}; pass {{.allow_unused = true}} or "
            "{{.materialize_grads = true}} if that is intended",
            i);
    }
  }
  return grads;
}

}  // namespace spool
