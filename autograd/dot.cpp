#include <spool/autograd/dot.hpp>
#include <spool/autograd/internal/tape.hpp>
#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/core/internal/check.hpp>
#include <unordered_map>

namespace spool {
namespace {

std::string dot_string(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n') result += '\\';
    result += c == '\n' ? 'n' : c;
  }
  return result + '"';
}

std::string label_of(const Function& node) {
  std::string label(node.name());
  for (const Attribute& each : node.attributes()) {
    label +=
        std::visit([&](const auto& value) { return format_message("\n{} = {}", each.name, value); },
                   each.value);
  }
  return label;
}

}  // namespace

std::string to_dot(const Tensor& output, const std::vector<std::pair<std::string, Tensor>>& names) {
  const Edge& root = TensorImpl::current_edge("to_dot", output);
  check(root.node != nullptr, "to_dot: the tensor has no history");
  std::unordered_map<const Function*, std::string> name_of;
  for (const auto& [name, tensor] : names) name_of.emplace(Leaf::at(tensor.impl().edge), name);

  // Nodes are numbered as they are met, so one program always gives one text.
  std::vector<Function*> nodes;
  std::unordered_map<const Function*, std::size_t> number_of;
  std::string text = "digraph {\n  node [shape=box];\n  output [shape=plaintext];\n";
  const auto add_arrow = [&](const Edge& from, const std::string& to) {
    const auto [entry, is_new] = number_of.emplace(from.node.get(), nodes.size());
    if (is_new) nodes.push_back(from.node.get());
    text += format_message("  n{} -> {} [label=\"{}\"];\n", entry->second, to, Tape::shape(from));
  };
  add_arrow(root, "output");
  for (std::size_t i = 0; i < nodes.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    Function& node = *nodes[i];
    const std::string id = format_message("n{}", i);
    text += format_message("  {} [label={}{}];\n", id,
                           dot_string(name_of.contains(&node) ? name_of[&node] : label_of(node)),
                           Tape::inputs(node).empty() ? ", shape=ellipse" : "");
    for (const auto& input : Tape::inputs(node)) {
      if (input.edge.node != nullptr) add_arrow(input.edge, id);
    }
  }
  return text + "}\n";
}

}  // namespace spool
