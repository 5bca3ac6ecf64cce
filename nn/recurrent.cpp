#include <spool/nn/internal/default_init.hpp>
#include <spool/nn/internal/options.hpp>
#include <spool/nn/recurrent.hpp>
#include <spool/ops/join.hpp>
#include <spool/ops/random.hpp>
#include <spool/ops/view.hpp>

namespace spool::nn {
namespace {

// `change` of each part that is defined.
template <class Change>
LSTMState map_state(LSTMState state, const Change& change) {
  for (Tensor* part : {&state.h, &state.c}) {
    if (part->defined()) *part = change(*part);
  }
  return state;
}

void check_state(const LSTMState& state, const Shape& shape, const Tensor& x) {
  for (const Tensor& part : {state.h, state.c}) {
    if (!part.defined()) continue;
    check(part.shape() == shape, "the state is {}, but for input {} must be {}", part.shape(),
          x.shape(), shape);
  }
}

// Cells without a cell state show their users only `h`.
template <class State>
State narrowed(const LSTMState& state) {
  if constexpr (std::is_same_v<State, Tensor>) {
    return state.h;
  } else {
    return state;
  }
}

}  // namespace

RecurrentBase::RecurrentBase(std::string_view name, Mode mode, int64_t input_size,
                             int64_t hidden_size, const RecurrentOptions& options, bool is_cell)
    : mode_(mode),
      input_size_(detail::at_least(1, name, "input_size", input_size)),
      hidden_size_(detail::at_least(1, name, "hidden_size", hidden_size)),
      options_(options) {
  detail::at_least(1, name, "num_layers", options.num_layers);
  detail::fraction(name, "dropout", options.dropout);
  const int64_t rows = (mode == Mode::LSTM ? 4 : mode == Mode::GRU ? 3 : 1) * hidden_size;
  for (int64_t layer = 0; layer < options.num_layers; ++layer) {
    for (int64_t direction = 0; direction < directions(); ++direction) {
      const std::string suffix =
          is_cell ? "" : format_message("_l{}{}", layer, direction == 1 ? "_reverse" : "");
      const auto add = [&](const char* stem, const Shape& shape, bool wanted) {
        parameters_.push_back(&parameter(
            stem + suffix, wanted ? detail::default_init(shape, hidden_size) : Tensor()));
      };
      add("weight_ih", {rows, layer == 0 ? input_size : directions() * hidden_size}, true);
      add("weight_hh", {rows, hidden_size}, true);
      add("bias_ih", {rows}, options.bias);
      add("bias_hh", {rows}, options.bias);
    }
  }
}

RecurrentWeights RecurrentBase::weights(int64_t layer, bool reverse) const {
  check(layer >= 0 && layer < options_.num_layers && (!reverse || options_.bidirectional),
        "{}: has no {}layer {}", type_name(), reverse ? "reverse " : "", layer);
  const auto own = parameters_.begin() + 4 * (layer * directions() + (reverse ? 1 : 0));
  return {*own[0], *own[1], *own[2], *own[3]};
}

Nonlinearity RecurrentBase::nonlinearity() const {
  return mode_ == Mode::ReLU ? Nonlinearity::ReLU : Nonlinearity::Tanh;
}

LSTMResult RecurrentBase::run_one(const Tensor& x, const LSTMState& state, int64_t layer,
                                  const spool::RecurrentOptions& options) const {
  const RecurrentWeights own = weights(layer, options.reverse);
  if (mode_ == Mode::LSTM) return lstm(x, state.h, state.c, own, options);
  const auto op = mode_ == Mode::GRU ? gru : mode_ == Mode::ReLU ? rnn_relu : rnn_tanh;
  const RecurrentResult result = op(x, state.h, own, options);
  return {result.output, result.h, {}};
}

RecurrentOutput<LSTMState> RecurrentBase::run(const Tensor& x, const LSTMState& state,
                                              const Tensor& lengths) {
  check((x.dim() == 2 || x.dim() == 3) && x.size(-1) == input_size_,
        "the input is {}, but must be [{}, {}] or [T, {}]", x.shape(),
        options_.batch_first ? "N, T" : "T, N", input_size_, input_size_);
  const bool batched = x.dim() == 3;
  const bool swapped = batched && options_.batch_first;
  Tensor sequence = swapped ? transpose(x, 0, 1) : batched ? x : unsqueeze(x, 1);
  const Shape each{sequence.size(1), hidden_size_};
  const Shape all =
      (batched ? each : each.erased(0)).inserted(0, options_.num_layers * directions());
  check_state(state, all, x);

  std::vector<Tensor> final_h;
  std::vector<Tensor> final_c;
  for (int64_t layer = 0; layer < options_.num_layers; ++layer) {
    if (layer > 0) sequence = dropout(sequence, options_.dropout, is_training());
    std::vector<Tensor> outputs;
    for (int64_t direction = 0; direction < directions(); ++direction) {
      const LSTMState first = map_state(
          state, [&](const Tensor& part) { return reshape(part[std::ssize(final_h)], each); });
      const LSTMResult result = run_one(sequence, first, layer, {lengths, direction == 1});
      outputs.push_back(result.output);
      final_h.push_back(result.h);
      final_c.push_back(result.c);
    }
    sequence = outputs.size() == 1 ? outputs[0] : concat(outputs, 2);
  }
  return {swapped   ? transpose(sequence, 0, 1)
          : batched ? sequence
                    : squeeze(sequence, 1),
          {reshape(concat(final_h), all),
           mode_ == Mode::LSTM ? reshape(concat(final_c), all) : Tensor()}};
}

LSTMState RecurrentBase::step(const Tensor& x, const LSTMState& state) {
  check((x.dim() == 1 || x.dim() == 2) && x.size(-1) == input_size_,
        "the input is {}, but must be [N, {}] or [{}]", x.shape(), input_size_, input_size_);
  const Shape shape = x.shape().replaced(x.dim() - 1, hidden_size_);
  check_state(state, shape, x);
  const int64_t samples = x.dim() == 2 ? x.size(0) : 1;
  const auto as_batch = [&](const Tensor& part) { return reshape(part, {samples, hidden_size_}); };
  const LSTMResult result =
      run_one(reshape(x, {1, samples, input_size_}), map_state(state, as_batch), 0, {});
  return map_state({result.h, result.c}, [&](const Tensor& part) { return reshape(part, shape); });
}

template <class State>
RecurrentOutput<State> RecurrentLayer<State>::operator()(const Tensor& x, const State& state,
                                                         const Tensor& lengths) {
  const auto forward = [&] {
    const RecurrentOutput<LSTMState> result = run(x, LSTMState{state}, lengths);
    return RecurrentOutput<State>{result.output, narrowed<State>(result.state)};
  };
  return call(forward, x, state, lengths);
}

template <class State>
State RecurrentCell<State>::operator()(const Tensor& x, const State& state) {
  return call([&] { return narrowed<State>(step(x, LSTMState{state})); }, x, state);
}

template class RecurrentLayer<Tensor>;
template class RecurrentLayer<LSTMState>;
template class RecurrentCell<Tensor>;
template class RecurrentCell<LSTMState>;

RNN::RNN(int64_t input_size, int64_t hidden_size, const RNNOptions& options)
    : RecurrentLayer("RNN", options.nonlinearity == Nonlinearity::ReLU ? Mode::ReLU : Mode::Tanh,
                     input_size, hidden_size,
                     {options.num_layers, options.bias, options.batch_first, options.dropout,
                      options.bidirectional},
                     false) {}

GRU::GRU(int64_t input_size, int64_t hidden_size, const GRUOptions& options)
    : RecurrentLayer("GRU", Mode::GRU, input_size, hidden_size, options, false) {}

LSTM::LSTM(int64_t input_size, int64_t hidden_size, const LSTMOptions& options)
    : RecurrentLayer("LSTM", Mode::LSTM, input_size, hidden_size, options, false) {}

RNNCell::RNNCell(int64_t input_size, int64_t hidden_size, const RNNCellOptions& options)
    : RecurrentCell("RNNCell", options.nonlinearity == Nonlinearity::ReLU ? Mode::ReLU : Mode::Tanh,
                    input_size, hidden_size, {.bias = options.bias}, true) {}

GRUCell::GRUCell(int64_t input_size, int64_t hidden_size, const CellOptions& options)
    : RecurrentCell("GRUCell", Mode::GRU, input_size, hidden_size, {.bias = options.bias}, true) {}

LSTMCell::LSTMCell(int64_t input_size, int64_t hidden_size, const CellOptions& options)
    : RecurrentCell("LSTMCell", Mode::LSTM, input_size, hidden_size, {.bias = options.bias}, true) {
}

std::unique_ptr<Module> RNN::rebuild() const {
  const RecurrentOptions& own = options();
  return rebuild_as<RNN>(RNNOptions{own.num_layers, nonlinearity(), own.bias, own.batch_first,
                                    own.dropout, own.bidirectional});
}

std::unique_ptr<Module> GRU::rebuild() const { return rebuild_as<GRU>(options()); }
std::unique_ptr<Module> LSTM::rebuild() const { return rebuild_as<LSTM>(options()); }

std::unique_ptr<Module> RNNCell::rebuild() const {
  return rebuild_as<RNNCell>(RNNCellOptions{options().bias, nonlinearity()});
}

std::unique_ptr<Module> GRUCell::rebuild() const {
  return rebuild_as<GRUCell>(CellOptions{options().bias});
}

std::unique_ptr<Module> LSTMCell::rebuild() const {
  return rebuild_as<LSTMCell>(CellOptions{options().bias});
}

}  // namespace spool::nn
