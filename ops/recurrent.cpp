#include <spool/kernels/copy.hpp>
#include <spool/kernels/recurrent/recurrence.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

using kernels::Cell;

// The op's inputs, and then what else it saves.
enum Slot : std::uint8_t { kX, kH, kC, kWeightIh, kWeightHh, kBiasIh, kBiasHh, kInputs };
enum Kept : std::uint8_t { kGates = kInputs, kHidden, kMemory };

// [T, N, 1]: whether a sample has a step.
Tensor within(const std::vector<int64_t>& lengths, int64_t steps) {
  return reshape(arange(steps), {steps, 1, 1}) < tensor(lengths, {std::ssize(lengths), 1});
}

// One step from ordinary ops, given the two products. Gives the hidden and the cell state.
Tensors composed_step(Cell cell, const Tensor& from_x, const Tensor& from_h, const Tensor& h,
                      const Tensor& c) {
  if (cell == Cell::Tanh) return {tanh(from_x + from_h), c};
  if (cell == Cell::ReLU) return {relu(from_x + from_h), c};
  const std::vector<Tensor> sums = split(from_x + from_h, h.size(1), 1);
  if (cell == Cell::LSTM) {
    const Tensor next = sigmoid(sums[1]) * c + sigmoid(sums[0]) * tanh(sums[2]);
    return {sigmoid(sums[3]) * tanh(next), next};
  }
  const int64_t last = 2 * h.size(1);
  const Tensor fresh = tanh(slice(from_x, 1, last) + sigmoid(sums[0]) * slice(from_h, 1, last));
  return {fresh + sigmoid(sums[1]) * (h - fresh), c};
}

// The slots -> (output, h, c).
struct Recurrent final : Function {
  Recurrent(std::string_view name, kernels::Recurrence settings)
      : Function(name), settings(std::move(settings)) {}

  Tensors forward(const Tensors& in) override {
    const int64_t steps = in[kX].size(0);
    const Shape state = in[kH].shape();
    const DType dtype = in[kX].dtype();
    const Shape gates{steps, state[0], in[kWeightHh].size(0)};
    kernels::Recurrence job = job_for(in[kX], in[kWeightIh], in[kWeightHh]);
    job.gates = kernels::empty_gates(is_recorded() ? gates : kernels::one_span(gates), dtype);
    job.hidden = Array::empty(state.inserted(0, is_recorded() ? steps + 1 : 2), dtype);
    job.memory = gate_count(job.cell) > 1 ? Array::empty_like(job.hidden) : job.hidden;
    const auto state_at = [&](int which, int64_t time) {
      return (which == 0 ? job.hidden : job.memory).selected(0, time % job.hidden.size(0));
    };
    for (int i = 0; i < state_count(); ++i) {
      kernels::copy(state_at(i, job.reverse ? steps : 0), in[kH + i].array());
    }
    const Array output = Array::empty(state.inserted(0, steps), dtype);
    kernels::recur(output, job, array_or_none(in[kBiasIh]),
                   kernels::contiguous(array_or_none(in[kBiasHh])));

    for (const Tensor& input : in) save(input);
    for (const Array& kept : {job.gates, job.hidden, job.memory}) save(Tensor(kept));
    Tensors result{Tensor(output)};
    for (int i = 0; i < state_count(); ++i) {
      result.push_back(Tensor(kernels::clone(state_at(i, job.reverse ? 0 : steps))));
    }
    return result;
  }

  Tensors backward(const Tensors& grads) override {
    if (is_grad_enabled()) {
      Tensors in;
      for (int i = 0; i < kInputs; ++i) in.push_back(saved(i));
      return differentiate([this](const Tensors& x) { return joined(composed(x)); }, in,
                           joined(grads));
    }
    // An input that no gradient needs may have changed in place.
    kernels::Recurrence job =
        job_for(needs_grad(kWeightIh) ? saved(kX) : Tensor(),
                needs_grad(kX) ? saved(kWeightIh) : Tensor(), saved(kWeightHh));
    job.gates = saved(kGates).array();
    job.hidden = saved(kHidden).array();
    job.memory = saved(kMemory).array();

    Tensors result = std::vector<Tensor>(kInputs);
    const auto room = [&](std::size_t slot, const Shape& shape) {
      result[slot] = empty(shape, job.gates.dtype());
      return result[slot].array();
    };
    const auto if_needed = [&](Slot slot) {
      return needs_grad(slot) ? room(slot, input_shape(slot)) : Array();
    };
    for (int i = 0; i < state_count(); ++i) {
      kernels::copy(room(kH + i, grads[1].shape()), grads[1 + i].array());
    }
    const Array& output = grads[0].array();
    const Shape bias{job.state_weight.size(0)};
    const bool wants_bias = needs_grad(kBiasIh) || needs_grad(kBiasHh);
    kernels::recur_backward({.output = output.stride(2) == 1 ? output : kernels::contiguous(output),
                             .hidden = result[kH].array(),
                             .memory = result[kH + state_count() - 1].array(),
                             .x = if_needed(kX),
                             .input_weight = if_needed(kWeightIh),
                             .state_weight = if_needed(kWeightHh),
                             .input_bias = wants_bias ? room(kBiasIh, bias) : Array(),
                             .state_bias = wants_bias ? room(kBiasHh, bias) : Array()},
                            job);
    return result;
  }

  Attributes attributes() const override {
    return {{"reverse", int64_t{settings.reverse}},
            {"has_lengths", int64_t{!settings.lengths.empty()}}};
  }

  int state_count() const { return settings.cell == Cell::LSTM ? 2 : 1; }

  kernels::Recurrence job_for(const Tensor& x, const Tensor& weight_ih,
                              const Tensor& weight_hh) const {
    kernels::Recurrence job = settings;
    job.x = kernels::contiguous(array_or_none(x));
    job.input_weight = array_or_none(weight_ih);
    job.state_weight = weight_hh.array();
    return job;
  }

  // The output with the final states as further steps, which makes them one tensor.
  static Tensor joined(Tensors parts) {
    for (std::size_t i = 1; i < parts.size(); ++i) parts[i] = unsqueeze(parts[i], 0);
    return concat(parts);
  }

  Tensors composed(const Tensors& in) const {
    const int64_t steps = in[kX].size(0);
    const std::vector<Tensor> from_x = split(linear(in[kX], in[kWeightIh], in[kBiasIh]), 1);
    const Tensor active = settings.lengths.empty() ? ones({steps, 1, 1}, DType::Bool)
                                                   : within(settings.lengths, steps);
    std::vector<Tensor> outputs = from_x;
    Tensors state{in[kH], in[kC]};
    if (steps == 0) outputs[0] = zeros(in[kH].shape().inserted(0, 0), in[kH].dtype());
    for (int64_t turn = 0; turn < steps; ++turn) {
      const int64_t time = settings.reverse ? steps - 1 - turn : turn;
      const Tensor from_h = linear(state[0], in[kWeightHh], in[kBiasHh]);
      const Tensors next =
          composed_step(settings.cell, from_x[time][0], from_h, state[0], state[1]);
      outputs[time] = unsqueeze(where(active[time], next[0], 0), 0);
      for (int i = 0; i < state_count(); ++i) state[i] = where(active[time], next[i], state[i]);
    }
    Tensors result{concat(outputs)};
    for (int i = 0; i < state_count(); ++i) result.push_back(state[i]);
    return result;
  }

  kernels::Recurrence settings;  // Without its arrays, which the tape keeps.
};

std::vector<int64_t> checked_lengths(std::string_view op, const Tensor& lengths, const Tensor& x) {
  if (!lengths.defined()) return {};
  check(is_integer(lengths.dtype()) && lengths.shape() == Shape{x.size(1)},
        "{}: lengths must be [{}] integers, one per sample, not {} {}", op, x.size(1),
        lengths.dtype(), lengths.shape());
  std::vector<int64_t> values = lengths.to_vector<int64_t>();
  for (const int64_t length : values) {
    check(length >= 0 && length <= x.size(0), "{}: length {} is out of range [0, {}]", op, length,
          x.size(0));
  }
  return values;
}

Tensors run(std::string_view op, Cell cell, const Tensor& x, const Tensor& h, const Tensor& c,
            const RecurrentWeights& weights, const RecurrentOptions& options) {
  check(x.dim() == 3, "{}: input {} is not [T, N, input_size]", op, x.shape());
  check_floating(op, x);
  check(weights.weight_ih.defined() && weights.weight_hh.defined(),
        "{}: needs weight_ih and weight_hh", op);
  check(weights.weight_hh.dim() == 2 && weights.weight_hh.size(1) > 0,
        "{}: weight_hh {} is not a matrix with a column per unit", op, weights.weight_hh.shape());
  const int64_t units = weights.weight_hh.size(1);
  const int64_t rows = gate_count(cell) * units;
  const Shape state{x.size(1), units};
  Tensors in{widened(x)};
  const auto add = [&](std::string_view name, const Tensor& given, const Shape& shape) {
    if (given.defined()) {
      check(given.shape() == shape, "{}: for input {} and {} units, {} must be {}, not {}", op,
            x.shape(), units, name, shape, given.shape());
    }
    check_same_dtype(op, x, given);
    in.push_back(widened(given));
  };
  add("h", h.defined() ? h : zeros(state, x.dtype()), state);
  add("c", c.defined() || cell != Cell::LSTM ? c : zeros(state, x.dtype()), state);
  add("weight_ih", weights.weight_ih, {rows, x.size(2)});
  add("weight_hh", weights.weight_hh, {rows, units});
  add("bias_ih", weights.bias_ih, {rows});
  add("bias_hh", weights.bias_hh, {rows});
  const std::vector<int64_t> lengths = checked_lengths(op, options.lengths, x);
  // A NaN in the padding would otherwise reach the weight's gradient, times zero.
  if (!lengths.empty()) in[kX] = where(within(lengths, x.size(0)), in[kX], 0);

  Tensors result =
      apply_all<Recurrent>(in, op, kernels::Recurrence{cell, options.reverse, lengths});
  for (Tensor& part : result) part = cast(part, x.dtype());
  return result;
}

RecurrentResult output_and_state(const Tensors& result) { return {result[0], result[1]}; }

}  // namespace

RecurrentResult rnn_tanh(const Tensor& x, const Tensor& h, const RecurrentWeights& weights,
                         const RecurrentOptions& options) {
  return output_and_state(run("rnn_tanh", Cell::Tanh, x, h, {}, weights, options));
}

RecurrentResult rnn_relu(const Tensor& x, const Tensor& h, const RecurrentWeights& weights,
                         const RecurrentOptions& options) {
  return output_and_state(run("rnn_relu", Cell::ReLU, x, h, {}, weights, options));
}

RecurrentResult gru(const Tensor& x, const Tensor& h, const RecurrentWeights& weights,
                    const RecurrentOptions& options) {
  return output_and_state(run("gru", Cell::GRU, x, h, {}, weights, options));
}

LSTMResult lstm(const Tensor& x, const Tensor& h, const Tensor& c, const RecurrentWeights& weights,
                const RecurrentOptions& options) {
  const Tensors result = run("lstm", Cell::LSTM, x, h, c, weights, options);
  return {result[0], result[1], result[2]};
}

}  // namespace spool
