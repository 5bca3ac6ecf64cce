#include <cctype>
#include <ranges>
#include <spool/io/internal/onnx/import/program.hpp>
#include <unordered_map>

namespace spool::io::onnx {
namespace {

void require_arity(const Operator& op, Setup& setup) {
  const Node& node = setup.node;
  const std::size_t named = std::min(op.inputs.find('*'), op.inputs.size());
  for (std::size_t i = 0; i < std::max(node.inputs.size(), named); ++i) {
    const char letter = input_letter(op, i);
    setup.require(letter != '\0' || !setup.has_input(i), "with {} inputs", node.inputs.size());
    setup.require(std::isupper(letter) == 0 || setup.has_input(i), "without input {}", i);
  }
  setup.require(!node.outputs.empty(), "without an output");
  for (std::size_t i = op.outputs; i < node.outputs.size(); ++i) {
    setup.require(!setup.wants(i), "with {} outputs", i + 1);
  }
}

// The kernel of a node, which can run only if `setup` then lists nothing as lacking.
Kernel map_node(const Operator& op, Setup& setup) try {
  check(setup.opset > 0, "without an opset");
  check(setup.opset <= kNewestOpset, "of opset {} (the newest known is {})", setup.opset,
        kNewestOpset);
  require_arity(op, setup);
  // The mapping may look at an input that the node is missing.
  while (setup.stored.size() < op.inputs.size()) setup.stored.push_back(Tensor());
  Kernel kernel = op.map(setup);
  for (const std::string_view name : setup.unread) setup.require(false, "with attribute {}", name);
  return kernel;
} catch (const Error& error) {
  setup.lacking.emplace_back(error.what());
  return {};
}

// Maps the nodes of a sorted graph onto steps, and notes all that it cannot map.
class Compiler {
 public:
  Compiler(const Graph& graph, Program& program) : graph_(graph), program_(program) {
    slot("");
    for (const Weight& weight : graph.weights) slot(weight.name);
    for (const OnnxPort& input : graph.inputs) slot(input.name);
    for (const OnnxPort& output : graph.outputs) users_[output.name].push_back(nullptr);
    // A node that no output depends on is checked like any other, but never runs.
    for (const Node& node : std::views::reverse(graph.nodes)) {
      if (!is_needed(node)) continue;
      for (const std::string& input : node.inputs) {
        if (!input.empty()) users_[input].push_back(&node);
      }
    }
  }

  void compile() {
    for (const Node& node : graph_.nodes) add(node);
    check(unsupported_.empty(), "the model needs what Spool does not support: {}",
          listed(unsupported_, "; "));
    for (const OnnxPort& output : graph_.outputs) program_.results.push_back(slot(output.name));
    program_.slots = slots_.size();
    // What is frozen in a file that trains was meant to stay so.
    for (const auto& [step, trains] : modes_) {
      program_.steps[step].follows_mode = trains || !program_.trains;
    }
  }

 private:
  Slot slot(std::string_view name) { return slots_.emplace(name, slots_.size()).first->second; }

  bool is_needed(const Node& node) const {
    return std::ranges::any_of(node.outputs,
                               [&](const auto& name) { return users_.contains(name); });
  }

  // The Relu that is alone in using all that `node` computes, if there is one.
  const Node* relu_after(const Node& node) const {
    const auto found = node.outputs.size() == 1 ? users_.find(node.outputs[0]) : users_.end();
    const Node* user =
        found != users_.end() && found->second.size() == 1 ? found->second[0] : nullptr;
    return user != nullptr && user->type == "Relu" ? user : nullptr;
  }

  Setup setup_for(const Node& node) {
    Setup setup(node, graph_.opset);
    for (const std::string& output : node.outputs) setup.wanted.push_back(users_.contains(output));
    for (const std::string& input : node.inputs) {
      const Slot at = slot(input);
      const bool is_weight = at > 0 && at <= graph_.weights.size();
      setup.stored.push_back(is_weight ? graph_.weights[at - 1].value : Tensor());
    }
    setup.only_feeds_relu = relu_after(node) != nullptr;
    return setup;
  }

  void add(const Node& node) {
    const Operator* op = find_operator(node.type);
    if (op == nullptr) return void(unsupported_.insert("operator " + node.type));
    Setup setup = setup_for(node);
    Kernel kernel = map_node(*op, setup);
    for (const std::string& lack : setup.lacking) unsupported_.insert(node.type + ' ' + lack);
    if (unsupported_.empty() && is_needed(node) && !absorbed_.contains(&node)) {
      add_step(setup, std::move(kernel));
    }
  }

  void add_step(const Setup& setup, Kernel kernel) {
    const Node& last = setup.absorbed_relu ? *relu_after(setup.node) : setup.node;
    if (setup.absorbed_relu) absorbed_.insert(&last);
    Step step{format_message("{} '{}'", setup.node.type, setup.node.outputs[0]), std::move(kernel),
              setup.join};
    for (const std::string& input : setup.node.inputs) step.inputs.push_back(slot(input));
    for (const std::string& output : last.outputs) {
      step.outputs.push_back(users_.contains(output) ? slot(output) : 0);
    }
    if (setup.trains) modes_.emplace_back(program_.steps.size(), *setup.trains);
    program_.trains |= setup.trains.value_or(false);
    program_.steps.push_back(std::move(step));
  }

  const Graph& graph_;
  Program& program_;
  std::set<std::string> unsupported_ = graph_.unsupported;
  std::unordered_map<std::string_view, Slot> slots_;
  std::unordered_map<std::string_view, std::vector<const Node*>> users_;  // Null for an output.
  std::set<const Node*> absorbed_;
  std::vector<std::pair<std::size_t, bool>> modes_;  // Steps, and whether the file has them train.
};

}  // namespace

void compile(const Graph& graph, Program& program) { Compiler(graph, program).compile(); }

}  // namespace spool::io::onnx
