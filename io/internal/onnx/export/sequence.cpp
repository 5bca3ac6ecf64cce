#include <cmath>
#include <spool/io/internal/onnx/export/op.hpp>

namespace spool::io::onnx {
namespace {

Values map_attention(Op& op) {
  check(op.number("dropout_p") == 0, "with dropout");
  Dims order = Dims::iota(op.shape(1).size());
  std::swap(order[order.size() - 2], order.back());
  const Value query = op.add("Mul", {op[0], op.scalar(op.number("scale"))});
  Value scores =
      op.add("MatMul", {query, op.add("Transpose", {op[1]}, {{"perm", to_list(order)}})});
  if (op.flag("is_causal")) {
    const Value square = op.graph.list(List{op.tensors[0].size(-2), op.tensors[1].size(-2)});
    const Value hidden = op.add("Expand", {op.scalar(-HUGE_VAL), square});
    scores = op.add("Add", {scores, op.add("Trilu", {hidden, op.graph.constant(full({}, 1))})});
  }
  if (!op.has(3)) return {op.add("MatMul", {op.add("Softmax", {scores}), op[2]})};

  // A query that sees no key gives zeros.
  scores = op.add("Add", {scores, op[3]});
  const Value is_blind =
      op.add("Equal", {reduced(op, "ReduceMax", scores, {-1}), op.scalar(-HUGE_VAL)});
  const Value weights = op.add("Where", {is_blind, op.scalar(0), op.add("Softmax", {scores})});
  return {op.add("MatMul", {weights, op[2]})};
}

// `gates` has, for each of ONNX's gates, its place among Spool's.
Values recurrent(Op& op, std::string_view type, const Dims& gates, AttributeMap attributes) {
  enum Input : std::uint8_t { kX, kH, kC, kWeightIh, kWeightHh, kBiasIh, kBiasHh };
  check(!op.flag("has_lengths"), "with lengths");
  Recording& graph = op.graph;
  const Shape& state = op.shape(kH);
  const int64_t rows = op.shape(kWeightHh)[0];
  const auto reordered = [&](Input i) {
    if (!op.has(i)) return graph.constant(zeros({1, rows}, op.dtype()));
    const Value by_gate =
        graph.reshape(op[i], {gates.size(), op.shape(i).product() / gates.size()});
    return graph.reshape(op.add("Gather", {by_gate, graph.list(gates)}),
                         op.shape(i).inserted(0, 1));
  };
  const auto initial = [&](Input i) {
    return op.has(i) ? graph.reshape(op[i], state.inserted(0, 1)) : Value();
  };

  attributes.emplace("hidden_size", state[1]);
  attributes.emplace("direction", op.flag("reverse") ? "reverse" : "forward");
  const Value bias = op.add("Concat", {reordered(kBiasIh), reordered(kBiasHh)}, {{"axis", 1}});
  Values outputs = graph.add_all(
      type,
      {op[kX], reordered(kWeightIh), reordered(kWeightHh), bias, {}, initial(kH), initial(kC)},
      std::move(attributes), op.results.size());
  for (std::size_t i = 0; i < outputs.size(); ++i)
    outputs[i] = graph.reshape(outputs[i], op.results[i].shape());
  return outputs;
}

Values map_rnn_relu(Op& op) {
  return recurrent(op, "RNN", {0}, {{"activations", std::vector<std::string>{"Relu"}}});
}

constexpr Mapping kMappings[] = {
    {"gru", [](Op& op) { return recurrent(op, "GRU", {1, 0, 2}, {{"linear_before_reset", 1}}); }},
    {"lstm", [](Op& op) { return recurrent(op, "LSTM", {0, 3, 1, 2}, {}); }},
    {"rnn_relu", map_rnn_relu},
    {"rnn_tanh", [](Op& op) { return recurrent(op, "RNN", {0}, {}); }},
    {"scaled_dot_product_attention", map_attention},
};

}  // namespace

Mappings sequence_mappings() { return kMappings; }

}  // namespace spool::io::onnx
