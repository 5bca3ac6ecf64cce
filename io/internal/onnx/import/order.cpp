#include <queue>
#include <spool/io/internal/onnx/import/program.hpp>
#include <unordered_map>

namespace spool::io::onnx {
namespace {

constexpr std::size_t kGiven = SIZE_MAX;

// For each value, the node that computes it, or kGiven.
std::unordered_map<std::string_view, std::size_t> find_sources(const Graph& graph) {
  std::unordered_map<std::string_view, std::size_t> sources{{"", kGiven}};
  const auto define = [&](const std::string& name, std::size_t source) {
    check(sources.emplace(name, source).second, "the value '{}' is defined twice", name);
  };
  for (const Weight& weight : graph.weights) define(weight.name, kGiven);
  for (const OnnxPort& input : graph.inputs) define(input.name, kGiven);
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    for (const std::string& output : graph.nodes[i].outputs) {
      if (!output.empty()) define(output, i);
    }
  }
  return sources;
}

}  // namespace

void sort_nodes(Graph& graph) {
  const auto sources = find_sources(graph);
  check(!graph.outputs.empty(), "the model has no outputs");
  for (const OnnxPort& output : graph.outputs) {
    check(!output.name.empty() && sources.contains(output.name), "nothing computes the output '{}'",
          output.name);
  }

  const std::size_t count = graph.nodes.size();
  std::vector<std::vector<std::size_t>> users(count);
  std::vector<std::size_t> awaited(count);
  // Earliest first, so that a file that is in order stays as it is.
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (std::size_t i = 0; i < count; ++i) {
    for (const std::string& input : graph.nodes[i].inputs) {
      const auto source = sources.find(input);
      check(source != sources.end(), "nothing computes '{}', which a {} node needs", input,
            graph.nodes[i].type);
      if (source->second == kGiven) continue;
      users[source->second].push_back(i);
      ++awaited[i];
    }
    if (awaited[i] == 0) ready.push(i);
  }

  std::vector<Node> sorted;
  while (!ready.empty()) {
    const std::size_t next = ready.top();
    ready.pop();
    sorted.push_back(std::move(graph.nodes[next]));
    for (const std::size_t user : users[next]) {
      if (--awaited[user] == 0) ready.push(user);
    }
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (awaited[i] == 0) continue;
    fail("the graph has a cycle, so the {} node with the inputs '{}' can never run",
         graph.nodes[i].type, listed(graph.nodes[i].inputs, "', '"));
  }
  graph.nodes = std::move(sorted);
}

}  // namespace spool::io::onnx
