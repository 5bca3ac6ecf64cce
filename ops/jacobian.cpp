#include <spool/autograd/grad.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

using List = std::vector<Tensor>;

// Fresh nodes keep the derivatives partial, even if one input was computed from another.
List variables_for(std::string_view op, const List& inputs, bool create_graph) {
  check(!inputs.empty(), "{}: the list of inputs is empty", op);
  List variables;
  for (const Tensor& x : inputs) {
    check_floating(op, x);
    variables.push_back(create_graph && x.requires_grad() ? reshape(x, x.shape())
                                                          : detach(x).set_requires_grad());
  }
  return variables;
}

Tensor evaluate(std::string_view op, const TensorFunction& f, const List& variables) {
  Tensor y = f(variables);
  check_floating(op, y);
  return y;
}

// The gradients of `y` under `seed`, with zeros where there is none.
List pull_back(const Tensor& y, const Tensor& seed, const List& variables, bool create_graph) {
  if (y.requires_grad()) {
    return grad({y}, variables,
                {.grad_outputs = {seed},
                 .retain_graph = true,
                 .create_graph = create_graph,
                 .materialize_grads = true});
  }
  List nothing;
  for (const Tensor& x : variables) nothing.push_back(zeros_like(x));
  return nothing;
}

List jacobian_of(const Tensor& y, const List& variables, bool create_graph) {
  std::vector<List> rows(variables.size());
  for (int64_t element = 0; element < y.numel(); ++element) {
    const Tensor seed = zeros({y.numel()}, y.dtype());
    fill(select(seed, 0, element), 1);
    const List grads = pull_back(y, reshape(seed, y.shape()), variables, create_graph);
    for (std::size_t i = 0; i < grads.size(); ++i) rows[i].push_back(flatten(grads[i]));
  }
  List blocks;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const Shape shape = y.shape().joined(variables[i].shape());
    blocks.push_back(rows[i].empty() ? zeros(shape, variables[i].dtype())
                                     : reshape(concat(rows[i]), shape));
  }
  return blocks;
}

}  // namespace

TensorFunction detail::of_first(const UnaryTensorFunction& f) {
  return [&f](const List& inputs) { return f(inputs[0]); };
}

List jacobian(const TensorFunction& f, const List& inputs, const DerivativeOptions& options) {
  const GradMode recording(true);
  const List variables = variables_for("jacobian", inputs, options.create_graph);
  return jacobian_of(evaluate("jacobian", f, variables), variables, options.create_graph);
}

std::vector<List> hessian(const TensorFunction& f, const List& inputs,
                          const DerivativeOptions& options) {
  const GradMode recording(true);
  const List variables = variables_for("hessian", inputs, options.create_graph);
  const Tensor y = evaluate("hessian", f, variables);
  check(y.numel() == 1, "hessian: the function gives shape {}, not one element", y.shape());
  std::vector<List> blocks;
  for (const Tensor& gradient : pull_back(y, ones_like(y), variables, true)) {
    blocks.push_back(jacobian_of(gradient, variables, options.create_graph));
  }
  return blocks;
}

// Backward is linear in its seed, so differentiating it by the seed transposes it.
JvpResult jvp(const TensorFunction& f, const List& inputs, const List& tangents,
              const DerivativeOptions& options) {
  check(tangents.size() == inputs.size(), "jvp: {} tangents for {} inputs", tangents.size(),
        inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    check(tangents[i].shape() == inputs[i].shape(),
          "jvp: tangent {} has shape {}, but its input {}", i, tangents[i].shape(),
          inputs[i].shape());
    check_same_dtype("jvp", inputs[i], tangents[i]);
  }
  const GradMode recording(true);
  const List variables = variables_for("jvp", inputs, options.create_graph);
  const Tensor y = evaluate("jvp", f, variables);
  const Tensor seed = zeros_like(y).set_requires_grad();
  const List grads = pull_back(y, seed, variables, true);
  Tensor along_tangents = zeros({}, y.dtype());
  for (std::size_t i = 0; i < grads.size(); ++i) {
    along_tangents = along_tangents + sum(grads[i] * tangents[i]);
  }
  return {options.create_graph ? y : detach(y),
          pull_back(along_tangents, Tensor(), {seed}, options.create_graph)[0]};
}

}  // namespace spool
