#include <cctype>
#include <spool/io/internal/onnx/import/program.hpp>
#include <unordered_map>

namespace spool::io::onnx {
namespace {

// What a Constant node holds, in any of its spellings. Undefined for one that Spool lacks.
Tensor constant_value(const Node& node) {
  if (node.attributes.size() != 1 || node.outputs.size() != 1 || !node.inputs.empty()) return {};
  check(!node.outputs[0].empty(), "the output of a Constant node has no name");
  Setup setup(node, kNewestOpset);
  if (const auto value = setup.find<Tensor>("value")) return *value;
  if (const auto value = setup.find<int64_t>("value_int")) return full({}, *value);
  if (const auto value = setup.find<double>("value_float")) return full({}, *value);
  if (const auto values = setup.find<List>("value_ints")) return tensor(*values);
  const auto values = setup.find<std::vector<double>>("value_floats");
  return values ? cast(tensor(*values), DType::Float32) : Tensor();
}

void hoist_constants(Graph& graph) {
  // Some exporters write no initializers, and so have their weights among these.
  const Role role = graph.weights.empty() ? Role::Unknown : Role::Constant;
  std::erase_if(graph.nodes, [&](const Node& node) {
    const Tensor value = node.type == "Constant" ? constant_value(node) : Tensor();
    if (value.defined()) graph.weights.push_back({node.outputs[0], value, role});
    return value.defined();
  });
}

// `uses` has the letter of each input that the weight is given to.
Role role_of(const Weight& weight, std::string_view uses) {
  if (uses.contains('R')) return Role::Buffer;
  const bool is_real = weight.value.defined() && is_floating(weight.value.dtype());
  if (weight.role == Role::Parameter && !is_real) return Role::Buffer;
  if (weight.role != Role::Unknown) return weight.role;
  if (!is_real) return Role::Constant;
  if (uses.contains('W')) return Role::Parameter;

  // Exporters store lone numbers and attention masks in the same way as weights.
  constexpr double kMasked = 1e4;
  const bool is_named_so = weight.name.ends_with("weight") || weight.name.ends_with("bias");
  const bool is_trained = uses.contains('X') && (weight.value.numel() > 1 || is_named_so) &&
                          all(abs(weight.value) < kMasked).item<bool>();
  return is_trained ? Role::Parameter : Role::Constant;
}

}  // namespace

char input_letter(const Operator& op, std::size_t i) {
  if (op.inputs.ends_with('*')) return op.inputs[std::min(i, op.inputs.size() - 2)];
  return i < op.inputs.size() ? op.inputs[i] : '\0';
}

void assign_roles(Graph& graph) {
  hoist_constants(graph);
  std::unordered_map<std::string, std::size_t> positions;
  for (const Weight& weight : graph.weights) positions.emplace(weight.name, positions.size());
  std::vector<std::string> uses(graph.weights.size());
  std::vector<std::string*> statistics;
  for (Node& node : graph.nodes) {
    const Operator* op = find_operator(node.type);
    for (std::size_t i = 0; op != nullptr && i < node.inputs.size(); ++i) {
      const auto found = positions.find(node.inputs[i]);
      if (found == positions.end()) continue;
      const auto letter = static_cast<char>(std::toupper(input_letter(*op, i)));
      if (letter == 'R') statistics.push_back(&node.inputs[i]);
      if (letter != 'R') uses[found->second] += letter;
    }
  }

  // Exporters merge tensors with equal values, but training moves each running statistic apart.
  for (std::string* name : statistics) {
    const std::size_t i = positions.at(*name);
    if (uses[i].empty() || !graph.weights[i].value.defined()) {
      uses[i] = "R";
      continue;
    }
    *name += format_message(":{}", uses.size());
    graph.weights.push_back({*name, clone(graph.weights[i].value)});
    uses.emplace_back("R");
  }
  for (std::size_t i = 0; i < uses.size(); ++i) {
    graph.weights[i].role = role_of(graph.weights[i], uses[i]);
  }
}

}  // namespace spool::io::onnx
