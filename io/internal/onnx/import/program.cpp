#include <ranges>
#include <spool/autograd/observer.hpp>
#include <spool/io/internal/onnx/import/program.hpp>
#include <spool/ops/internal/conv_chain.hpp>

namespace spool::io::onnx {
namespace {

// Puts steps that may be fused next to each other. The earlier of two waits for the later, which is
// safe since nothing else needs its result.
void gather_chains(Program& program) {
  std::vector<Step>& steps = program.steps;
  std::vector<int64_t> uses(program.slots);
  for (const Slot result : program.results) ++uses[result];
  for (const Step& step : steps) {
    for (const Slot input : step.inputs) ++uses[input];
  }

  std::vector<std::vector<Step>> chains;  // Each at the place of its last step.
  std::map<Slot, std::size_t> open_ends;
  for (Step& step : steps) {
    std::vector<Step> chain;
    const auto end = step.join ? open_ends.find(step.inputs[0]) : open_ends.end();
    step.continues = end != open_ends.end();
    if (step.continues) chain.swap(chains[end->second]);
    if (step.join && uses[step.outputs[0]] == 1) open_ends.emplace(step.outputs[0], chains.size());
    chain.push_back(std::move(step));
    chains.push_back(std::move(chain));
  }
  steps.clear();
  for (std::vector<Step>& chain : chains) std::ranges::move(chain, std::back_inserter(steps));
}

void note_last_uses(Program& program) {
  std::vector<bool> used_later(program.slots);
  for (const Slot result : program.results) used_later[result] = true;
  for (Step& step : std::views::reverse(program.steps)) {
    for (const Slot input : step.inputs) {
      if (!used_later[input]) step.last_uses.push_back(input);
      used_later[input] = true;
    }
  }
}

Inputs inputs_of(const Step& step, const std::vector<Tensor>& values, bool training) {
  Inputs inputs{{}, training && step.follows_mode};
  for (const Slot input : step.inputs) inputs.tensors.push_back(values[input]);
  return inputs;
}

void run_step(const Step& step, std::vector<Tensor>& values, bool training) try {
  Tensors outputs = step.kernel(inputs_of(step, values, training));
  for (std::size_t i = 0; i < step.outputs.size(); ++i) {
    if (step.outputs[i] == 0) continue;
    check(i < outputs.size(), "gives {} outputs, not {}", outputs.size(), step.outputs.size());
    values[step.outputs[i]] = std::move(outputs[i]);
  }
} catch (const Error& error) {
  fail("{}: {}", step.label, error.what());
}

// Runs as many of the first `steps` as fuse into one op, and says how many that is.
std::size_t run_chain(std::span<const Step> steps, std::vector<Tensor>& values, bool training) {
  if (steps.size() < 2 || !steps[1].continues || Observer::is_watching()) return 0;
  ConvChain chain(values[steps[0].inputs[0]]);
  std::size_t count = 0;
  try {
    while (count < steps.size() && (count == 0 || steps[count].continues) &&
           steps[count].join(chain, inputs_of(steps[count], values, training))) {
      ++count;
    }
  } catch (const Error& error) {
    fail("{}: {}", steps[count].label, error.what());
  }
  if (count > 0) values[steps[count - 1].outputs[0]] = std::move(chain).run();
  return count;
}

}  // namespace

Program::Program(Graph graph) : inputs(graph.inputs), outputs(graph.outputs) {
  sort_nodes(graph);
  inline_splits(graph);
  assign_roles(graph);
  compile(graph, *this);
  gather_chains(*this);
  note_last_uses(*this);
  weights = std::move(graph.weights);
}

std::vector<Tensor> Program::run(std::span<const Tensor* const> current,
                                 std::span<const Tensor> given, bool training) const {
  std::vector<Tensor> values(slots);
  auto next = values.begin() + 1;
  for (const Tensor* weight : current) *next++ = *weight;
  std::ranges::copy(given, next);
  for (std::span<const Step> rest = steps; !rest.empty();) {
    std::size_t done = run_chain(rest, values, training);
    if (done == 0) run_step(rest[done++], values, training);
    for (const Step& step : rest.first(done)) {
      for (const Slot input : step.last_uses) values[input] = Tensor();
    }
    rest = rest.subspan(done);
  }

  std::vector<Tensor> computed;
  computed.reserve(results.size());
  for (const Slot result : results) computed.push_back(values[result]);
  return computed;
}

}  // namespace spool::io::onnx
