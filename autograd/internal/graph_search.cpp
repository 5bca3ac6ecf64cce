#include <algorithm>
#include <map>
#include <spool/autograd/internal/graph_search.hpp>
#include <spool/autograd/internal/tape.hpp>
#include <spool/autograd/internal/tensor_impl.hpp>

namespace spool {
namespace {

// The nodes that `outputs` depend on, from the position `earliest` on, by position.
std::map<int64_t, Function*> nodes_behind(const std::vector<Tensor>& outputs, int64_t earliest) {
  std::map<int64_t, Function*> reached;
  std::vector<Function*> unvisited;
  const auto reach = [&](const Edge& edge) {
    if (edge.node == nullptr || Tape::position(*edge.node) < earliest) return;
    if (reached.emplace(Tape::position(*edge.node), edge.node.get()).second) {
      unvisited.push_back(edge.node.get());
    }
  };
  for (const Tensor& output : outputs) reach(output.impl().edge);
  while (!unvisited.empty()) {
    Function* node = unvisited.back();
    unvisited.pop_back();
    for (const auto& input : Tape::inputs(*node)) reach(input.edge);
  }
  return reached;
}

}  // namespace

std::unordered_set<const Function*> nodes_between(const std::vector<Tensor>& outputs,
                                                  const std::vector<Tensor>& inputs) {
  std::unordered_set<const Function*> between;
  int64_t earliest = INT64_MAX;
  for (const Tensor& input : inputs) {
    between.insert(input.impl().edge.node.get());
    earliest = std::min(earliest, Tape::position(*input.impl().edge.node));
  }
  for (const auto& [position, node] : nodes_behind(outputs, earliest)) {
    for (const auto& input : Tape::inputs(*node)) {
      if (between.contains(input.edge.node.get())) between.insert(node);
    }
  }
  return between;
}

std::vector<Claim> claims_of(LeafWatcher& watcher, const Tensor& output) {
  std::vector<Claim> claims;
  std::unordered_set<const Function*> seen;
  const auto offer = [&](const Edge& edge, int64_t position) {
    const Leaf* leaf = Leaf::at(edge);
    if (leaf != nullptr && seen.insert(leaf).second && watcher.claims(*leaf)) {
      claims.push_back({position, edge.node});
    }
  };
  for (const auto& [position, node] : nodes_behind({output}, 0)) {
    for (const auto& input : Tape::inputs(*node)) offer(input.edge, position);
  }
  offer(output.impl().edge, INT64_MAX);
  return claims;
}

}  // namespace spool
