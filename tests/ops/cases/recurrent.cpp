#include <cmath>

#include "support/op_table.hpp"

namespace spool::test {
namespace {

using Vector = std::vector<double>;

enum Argument : std::uint8_t { kX, kH, kC, kWeightIh, kWeightHh, kBiasIh, kBiasHh, kLengths };

Vector affine(const Ref& weight, const double* x, const Ref& bias) {
  Vector y = bias.values;
  const int64_t cols = weight.shape[1];
  for (int64_t i = 0; i < weight.shape.product(); ++i)
    y[i / cols] += weight.values[i] * x[i % cols];
  return y;
}

void step(const std::string& op, const Vector& a, const Vector& b, Vector& h, Vector& c) {
  const std::size_t units = h.size();
  for (std::size_t i = 0; i < units; ++i) {
    const auto sum = [&](int gate) { return a[gate * units + i] + b[gate * units + i]; };
    const auto open = [&](int gate) { return 1 / (1 + std::exp(-sum(gate))); };
    if (op == "lstm") {
      c[i] = open(1) * c[i] + open(0) * std::tanh(sum(2));
      h[i] = open(3) * std::tanh(c[i]);
    } else if (op == "gru") {
      const double fresh = std::tanh(a[2 * units + i] + open(0) * b[2 * units + i]);
      h[i] = (1 - open(1)) * fresh + open(1) * h[i];
    } else {
      h[i] = op == "rnn_tanh" ? std::tanh(sum(0)) : std::max(sum(0), 0.0);
    }
  }
}

// The outputs, and then the final h and c as two more steps.
Ref unrolled(const std::string& op, const Refs& in, bool reverse) {
  const int64_t steps = in[kX].shape[0];
  const int64_t units = in[kH].shape[1];
  Ref out(in[kH].shape.inserted(0, steps + 2));
  for (int64_t n = 0; n < in[kH].shape[0]; ++n) {
    Vector h(&in[kH].values[n * units], &in[kH].values[n * units] + units);
    Vector c(&in[kC].values[n * units], &in[kC].values[n * units] + units);
    const auto length = in.size() > kLengths ? static_cast<int64_t>(in[kLengths][{n}]) : steps;
    for (int64_t turn = 0; turn < length; ++turn) {
      const int64_t t = reverse ? length - 1 - turn : turn;
      step(op, affine(in[kWeightIh], &in[kX].values[in[kX].offset({t, n, 0})], in[kBiasIh]),
           affine(in[kWeightHh], h.data(), in[kBiasHh]), h, c);
      std::ranges::copy(h, &out[{t, n, 0}]);
    }
    std::ranges::copy(h, &out[{steps, n, 0}]);
    std::ranges::copy(c, &out[{steps + 1, n, 0}]);
  }
  return out;
}

Tensor run(const std::string& op, const Inputs& in, bool reverse) {
  const RecurrentWeights weights{in[kWeightIh], in[kWeightHh], in[kBiasIh], in[kBiasHh]};
  const RecurrentOptions options{in.size() > kLengths ? in[kLengths] : Tensor(), reverse};
  if (op == "lstm") {
    const auto [output, h, c] = lstm(in[kX], in[kH], in[kC], weights, options);
    return concat({output, stack({h, c})});
  }
  const auto function = op == "gru" ? gru : op == "rnn_tanh" ? rnn_tanh : rnn_relu;
  const auto [output, h] = function(in[kX], in[kH], weights, options);
  return concat({output, stack({h, in[kC]})});
}

void add_case(OpTable& table, const std::string& op, const Shape& x, int64_t units,
              bool reverse = false, bool lengths = false) {
  const int64_t rows = (op == "lstm" ? 4 : op == "gru" ? 3 : 1) * units;
  const double bound = 1 / std::sqrt(static_cast<double>(units));
  std::vector<Input> inputs{x,
                            {x[1], units},
                            {x[1], units},
                            between(-1, 1, {rows, x[2]}),
                            between(-bound, bound, {rows, units}),
                            {rows},
                            {rows}};
  if (lengths) inputs.push_back(integers(0, x[0] + 1, {x[1]}));
  table.add({op, to_string(x), inputs, [=](const Inputs& in) { return run(op, in, reverse); },
             [=](const Refs& in) { return unrolled(op, in, reverse); }});
}

void add_rows(OpTable& table) {
  for (const std::string op : {"rnn_tanh", "rnn_relu", "gru", "lstm"}) {
    add_case(table, op, {4, 3, 2}, 5);
    add_case(table, op, {3, 9, 2}, 19, true, true);
  }
  add_case(table, "gru", {3, 30, 2}, 70, false, true);  // Split by samples.
  add_case(table, "lstm", {2, 2, 1}, 183);              // Split by units.
  add_case(table, "lstm", {3, 1, 2}, 187);              // One sample, in wider panels.
  add_case(table, "lstm", {35, 30, 2}, 64);             // In two spans.
  add_case(table, "gru", {33, 48, 2}, 58, true, true);
  add_case(table, "lstm", {0, 2, 3}, 4);
  add_case(table, "gru", {2, 0, 3}, 4);

  const Tensor x = ones({4, 2, 3});
  const RecurrentWeights one_gate{ones({5, 3}), ones({5, 5})};
  table.add_error("lstm", [=] { lstm(x, {}, {}, one_gate); }, {"weight_ih", "[20, 3]", "[5, 3]"});
  table.add_error("gru", [=] { gru(x[0], {}, one_gate); }, {"[2, 3]", "[T, N"});
  table.add_error("rnn_tanh", [=] { rnn_tanh(x, ones({3, 5}), one_gate); }, {"[2, 5]", "[3, 5]"});
  table.add_error("rnn_tanh", [=] { rnn_tanh(cast(x, DType::Float64), {}, one_gate); },
                  {"float64"});
  table.add_error("rnn_relu", [=] { rnn_relu(x, {}, one_gate, {tensor({1, 5})}); },
                  {"5", "[0, 4]"});
  table.add_error("rnn_relu", [=] { rnn_relu(x, {}, one_gate, {tensor({1})}); },
                  {"lengths", "[2]"});
}

const OpFamily family("recurrent", add_rows);

}  // namespace
}  // namespace spool::test
