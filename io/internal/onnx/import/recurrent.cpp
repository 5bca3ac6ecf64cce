#include <spool/io/internal/onnx/import/operator.hpp>

namespace spool::io::onnx {
namespace {

enum Input : std::uint8_t { kX, kWeightIh, kWeightHh, kBias, kLengths, kH, kC };

// One direction of a layer, with its gates in Spool's order.
struct Pass {
  Tensor x, h, c;
  RecurrentWeights weights;
  RecurrentOptions options;
};

// Gives the output and the final states.
using Cell = Tensors (*)(const Pass& pass);

template <RecurrentResult (*kOp)(const Tensor&, const Tensor&, const RecurrentWeights&,
                                 const RecurrentOptions&)>
Tensors one_state(const Pass& pass) {
  const RecurrentResult result = kOp(pass.x, pass.h, pass.weights, pass.options);
  return {result.output, result.h};
}

Tensors two_states(const Pass& pass) {
  const LSTMResult result = lstm(pass.x, pass.h, pass.c, pass.weights, pass.options);
  return {result.output, result.h, result.c};
}

// The original GRU, which resets the state before its product. gru() is PyTorch's, which does
// after.
Tensors gru_resetting_first(const Pass& pass) {
  const RecurrentWeights& w = pass.weights;
  const int64_t units = w.weight_hh.size(1);
  const Tensor bias = w.bias_ih.defined() ? w.bias_ih + w.bias_hh : Tensor();
  std::vector<Tensor> steps = unstack(linear(pass.x, w.weight_ih, bias));
  const std::vector<Tensor> from_h = split(w.weight_hh, {2 * units, units});
  Tensor h = pass.h.defined() ? pass.h : zeros({pass.x.size(1), units}, pass.x.dtype());
  for (std::size_t turn = 0; turn < steps.size(); ++turn) {
    const std::size_t time = pass.options.reverse ? steps.size() - 1 - turn : turn;
    const std::vector<Tensor> from_x = split(steps[time], {2 * units, units}, 1);
    const std::vector<Tensor> gates = split(sigmoid(from_x[0] + linear(h, from_h[0])), units, 1);
    const Tensor fresh = tanh(from_x[1] + linear(gates[0] * h, from_h[1]));
    const Tensor next = fresh + gates[1] * (h - fresh);
    const Tensor& lengths = pass.options.lengths;
    const Tensor active = lengths.defined() ? unsqueeze(lengths > time, 1) : Tensor();
    steps[time] = active.defined() ? where(active, next, 0) : next;
    h = active.defined() ? where(active, next, h) : next;
  }
  return {stack(steps), h};
}

// `gates` has, for each of Spool's gates, its place among ONNX's.
Tensor reordered(const Tensor& weight, const Dims& gates) {
  const std::vector<Tensor> parts =
      split(weight, List(gates.size(), weight.size(0) / gates.size()));
  std::vector<Tensor> sorted;
  for (const int64_t gate : gates) sorted.push_back(parts[gate]);
  return concat(sorted);
}

Pass pass_of(In in, int64_t direction, const Dims& gates, bool batch_first, bool reverse) {
  const auto state = [&](Input i) {
    return in[i].defined() ? select(in[i], batch_first ? 1 : 0, direction) : Tensor();
  };
  Pass pass{
      batch_first ? transpose(in[kX], 0, 1) : in[kX],
      state(kH),
      state(kC),
      {reordered(in[kWeightIh][direction], gates), reordered(in[kWeightHh][direction], gates)},
      {in[kLengths], reverse}};
  if (in[kBias].defined()) {
    const Tensor both = reshape(in[kBias][direction], {2, -1});
    pass.weights.bias_ih = reordered(both[0], gates);
    pass.weights.bias_hh = reordered(both[1], gates);
  }
  return pass;
}

Kernel layer(Setup& node, Cell cell, const Dims& gates) {
  enum Direction : std::uint8_t { kForward, kReverse, kBoth };
  const std::size_t direction = node.choice("direction", {"forward", "reverse", "bidirectional"});
  if (node.opset < 7) node.flag("output_sequence");  // Says only whether the first output is used.
  return [=, units = node.find<int64_t>("hidden_size"), batch_first = node.flag("layout")](In in) {
    const int64_t count = direction == kBoth ? 2 : 1;
    const Shape& hidden = in[kWeightHh].shape();
    check(hidden.size() == 3 && hidden[0] == count && hidden[2] == units.value_or(hidden[2]),
          "the recurrent weight {} does not fit the direction or hidden_size", hidden);
    std::vector<Tensors> passes;
    passes.reserve(count);
    for (int64_t i = 0; i < count; ++i) {
      passes.push_back(cell(pass_of(in, i, gates, batch_first, direction == kReverse || i == 1)));
    }
    Tensors outputs;
    for (std::size_t i = 0; i < passes[0].size(); ++i) {
      const Tensor all =
          count == 1 ? unsqueeze(passes[0][i], -3) : stack({passes[0][i], passes[1][i]}, -3);
      outputs.push_back(batch_first ? movedim(all, -2, 0) : all);
    }
    return outputs;
  };
}

// Whether every direction has the activations `wanted`, or the node leaves them at the default.
bool has_activations(Setup& node, const std::vector<std::string>& wanted) {
  const auto given = node.find<std::vector<std::string>>("activations").value_or(wanted);
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (given[i] != wanted[i % wanted.size()]) return false;
  }
  return true;
}

Kernel map_rnn(Setup& node) {
  if (has_activations(node, {"Tanh"})) return layer(node, one_state<rnn_tanh>, {0});
  node.require(has_activations(node, {"Relu"}), "with other activations than Tanh or Relu");
  return layer(node, one_state<rnn_relu>, {0});
}

Kernel map_gru(Setup& node) {
  node.require(has_activations(node, {"Sigmoid", "Tanh"}),
               "with other than the default activations");
  return layer(node, node.flag("linear_before_reset") ? one_state<gru> : gru_resetting_first,
               {1, 0, 2});
}

Kernel map_lstm(Setup& node) {
  node.require(has_activations(node, {"Sigmoid", "Tanh", "Tanh"}),
               "with other than the default activations");
  node.require(!node.has_input(kC + 1), "with peepholes");
  node.only("input_forget", 0);
  return layer(node, two_states, {0, 2, 3, 1});
}

constexpr Operator kOperators[] = {
    {"GRU", "XWWwss", map_gru, 2},
    {"LSTM", "XWWwsssw", map_lstm, 3},
    {"RNN", "XWWwss", map_rnn, 2},
};

}  // namespace

Operators recurrent_operators() { return kOperators; }

}  // namespace spool::io::onnx
