// Spool has no sequences, but PyTorch writes split() as one that it then takes the pieces of.

#include <numeric>
#include <spool/core/internal/arithmetic.hpp>
#include <spool/io/internal/onnx/import/program.hpp>

namespace spool::io::onnx {
namespace {

constexpr std::string_view kPiece = "SequenceAt of SplitToSequence";

// (x, position, sizes) -> that piece of x. One size stands for all, and none means ones.
Kernel map_piece(Setup& node) {
  const bool drops_axis = !node.flag("keepdims", true) && !node.has_input(2);
  return [drops_axis, axis = node.integer("axis", 0)](In in) {
    const int64_t length = in[0].size(axis);
    List sizes = in.list(2, {1});
    if (!in[2].defined() || in[2].dim() == 0) {
      check(sizes[0] > 0, "the size {} is not positive", sizes[0]);
      const int64_t size = std::min(sizes[0], std::max<int64_t>(length, 1));
      sizes = List(ceil_div(length, size), size);
    }
    const int64_t count = std::ssize(sizes);
    auto position = in[1].item<int64_t>();
    check(position >= -count && position < count, "there is no piece {} among {}", position, count);
    if (position < 0) position += count;
    const int64_t start = std::reduce(sizes.begin(), sizes.begin() + position);
    return drops_axis ? select(in[0], axis, start)
                      : slice(in[0], axis, start, start + sizes[position]);
  };
}

constexpr Operator kOperators[] = {{kPiece, "XSs", map_piece}};

}  // namespace

Operators sequence_operators() { return kOperators; }

void inline_splits(Graph& graph) {
  const auto is_split = [](const Node& node) {
    return node.type == "SplitToSequence" && !node.inputs.empty() && node.outputs.size() == 1;
  };
  std::map<std::string, const Node*> splits;
  std::set<std::string> used;
  for (const OnnxPort& output : graph.outputs) used.insert(output.name);
  for (Node& node : graph.nodes) {
    if (is_split(node)) splits.emplace(node.outputs[0], &node);
    if (node.type == "SequenceAt" && node.inputs.size() == 2 && splits.contains(node.inputs[0])) {
      const Node& split = *splits.at(node.inputs[0]);
      node.type = kPiece;
      node.inputs[0] = split.inputs[0];
      node.inputs.insert(node.inputs.end(), split.inputs.begin() + 1, split.inputs.end());
      node.attributes.insert_range(split.attributes);
    }
    if (!splits.empty()) used.insert_range(node.inputs);
  }
  std::erase_if(graph.nodes, [&](const Node& node) {
    return is_split(node) && !used.contains(node.outputs[0]);
  });
}

}  // namespace spool::io::onnx
