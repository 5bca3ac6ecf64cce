#include <spool/core/internal/arithmetic.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/product/contract.hpp>
#include <spool/kernels/reduce.hpp>
#include <spool/kernels/sequence/recurrence.hpp>
#include <spool/ops/internal/support.hpp>

namespace spool {
namespace {

using kernels::Cell;

// The op's inputs, and then what else it saves.
enum Slot : std::uint8_t { kX, kH, kC, kWeightIh, kWeightHh, kBiasIh, kBiasHh, kInputs };
enum Kept : std::uint8_t { kGates = kInputs, kHidden, kMemory };

// [T, N, n], whose rows are evenly spaced, as [T N, n].
Array as_rows(const Array& x) { return *x.reshaped({x.size(0) * x.size(1), x.size(2)}); }

// Rows are an odd number of cache lines apart, so that a column does not crowd into one cache set.
Array empty_gates(int64_t steps, int64_t samples, int64_t width, DType dtype) {
  const int64_t line = 64 / size_of(dtype);
  const int64_t stride = width < line ? width : (ceil_div(width, line) | 1) * line;
  return Array::empty({steps, samples, stride}, dtype).sliced(2, 0, width);
}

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

// The slots -> (output, h, c). Only the time loop is sequential: the input's products, forward and
// backward, and the weights' gradients each take all steps at once.
struct Recurrent final : Function {
  Recurrent(std::string_view name, kernels::Recurrence settings)
      : Function(name), settings(std::move(settings)) {}

  Tensors forward(const Tensors& in) override {
    const Array x = kernels::contiguous(in[kX].array());
    const int64_t steps = x.size(0);
    const Shape state{x.size(1), in[kWeightHh].size(1)};
    kernels::Recurrence job = settings;
    job.weight = in[kWeightHh].array();
    job.gates = empty_gates(steps, state[0], job.weight.size(0), x.dtype());
    job.hidden = Array::empty(state.inserted(0, steps + 1), x.dtype());
    job.memory = gate_count(job.cell) > 1 ? Array::empty_like(job.hidden) : job.hidden;
    const Array states[] = {job.hidden, job.memory};
    for (int i = 0; i < state_count(); ++i) {
      kernels::copy(states[i].selected(0, job.reverse ? steps : 0), in[kH + i].array());
    }
    kernels::matmul(as_rows(job.gates), as_rows(x), in[kWeightIh].array().transposed(0, 1),
                    array_or_none(in[kBiasIh]));
    const Array output = Array::empty(state.inserted(0, steps), x.dtype());
    kernels::recur(output, job, kernels::contiguous(array_or_none(in[kBiasHh])));

    for (const Tensor& input : in) save(input);
    for (const Array& kept : {job.gates, job.hidden, job.memory}) save(Tensor(kept));
    Tensors result{Tensor(output)};
    for (int i = 0; i < state_count(); ++i) {
      result.push_back(Tensor(kernels::clone(states[i].selected(0, job.reverse ? 0 : steps))));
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
    kernels::Recurrence job = settings;
    job.weight = saved(kWeightHh).array();
    job.gates = saved(kGates).array();
    job.hidden = saved(kHidden).array();
    job.memory = saved(kMemory).array();
    const kernels::RecurrenceGradients found = through_time(job, grads);
    const Array by_input = as_rows(found.input_share);
    const Array by_state = as_rows(found.state_share);

    Tensors result{{}, Tensor(found.hidden), Tensor(found.memory), {}, {}, {}, {}};
    if (needs_grad(kX)) {
      result[kX] = empty(input_shape(kX), input_dtype(kX));
      kernels::matmul(as_rows(result[kX].array()), by_input, saved(kWeightIh).array());
    }
    const auto weight_gradient = [&](Slot slot, const Array& by_product, const Array& operand) {
      if (!needs_grad(slot)) return;
      result[slot] = empty(input_shape(slot), input_dtype(slot));
      kernels::matmul(result[slot].array(), by_product.transposed(0, 1),
                      as_rows(kernels::contiguous(operand)));
    };
    weight_gradient(kWeightIh, by_input, saved(kX).array());
    weight_gradient(kWeightHh, by_state,
                    job.hidden.sliced(0, job.reverse ? 1 : 0, job.gates.size(0)));
    if (needs_grad(kBiasIh) || needs_grad(kBiasHh)) {
      result[kBiasIh] = sum(Tensor(by_input), 0);
      result[kBiasHh] = job.cell == Cell::GRU ? sum(Tensor(by_state), 0) : clone(result[kBiasIh]);
    }
    return result;
  }

  Attributes attributes() const override {
    return {{"reverse", int64_t{settings.reverse}},
            {"has_lengths", int64_t{!settings.lengths.empty()}}};
  }

  int state_count() const { return settings.cell == Cell::LSTM ? 2 : 1; }

  static kernels::RecurrenceGradients through_time(const kernels::Recurrence& job,
                                                   const Tensors& grads) {
    const auto own_copy = [](const Tensor& grad) {
      Array copy = Array::empty(grad.shape(), grad.dtype());
      kernels::copy(copy, grad.array());
      return copy;
    };
    const auto like_gates = [&gates = job.gates] {
      return empty_gates(gates.size(0), gates.size(1), gates.size(2), gates.dtype());
    };
    const Array& output = grads[0].array();
    const Array hidden = own_copy(grads[1]);
    const Array input_share = like_gates();
    kernels::RecurrenceGradients found{output.stride(2) == 1 ? output : kernels::contiguous(output),
                                       hidden, job.cell == Cell::LSTM ? own_copy(grads[2]) : hidden,
                                       input_share,
                                       job.cell == Cell::GRU ? like_gates() : input_share};
    kernels::recur_backward(found, job);
    return found;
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
