#pragma once

// Recurrent layers and their cells. All weights start uniform within 1 / sqrt(hidden_size) of zero.
// An undefined initial state means zeros.

#include <spool/nn/module.hpp>
#include <spool/ops/recurrent.hpp>

namespace spool::nn {

/// The activation of RNN and RNNCell.
enum class Nonlinearity : std::uint8_t { Tanh, ReLU };

/// Options of LSTM and GRU.
struct RecurrentOptions {
  int64_t num_layers = 1;      ///< Each takes the output of the one before.
  bool bias = true;            ///< Learn `bias_ih` and `bias_hh`.
  bool batch_first = false;    ///< Input and output are [N, T, ...]. States keep their shape.
  double dropout = 0;          ///< On the output of each layer but the last.
  bool bidirectional = false;  ///< Each layer also runs backwards, and joins both outputs.
};
/// Options of LSTM.
using LSTMOptions = RecurrentOptions;
/// Options of GRU.
using GRUOptions = RecurrentOptions;

/// Options of RNN: those of LSTM, and the activation.
struct RNNOptions {
  int64_t num_layers = 1;                          ///< Each takes the output of the one before.
  Nonlinearity nonlinearity = Nonlinearity::Tanh;  ///< Gives the next state.
  bool bias = true;                                ///< Learn `bias_ih` and `bias_hh`.
  bool batch_first = false;                        ///< Input and output are [N, T, ...].
  double dropout = 0;                              ///< On the output of each layer but the last.
  bool bidirectional = false;  ///< Each layer also runs backwards, and joins both outputs.
};

/// Options of LSTMCell and GRUCell.
struct CellOptions {
  bool bias = true;  ///< Learn `bias_ih` and `bias_hh`.
};

/// Options of RNNCell.
struct RNNCellOptions {
  bool bias = true;                                ///< Learn `bias_ih` and `bias_hh`.
  Nonlinearity nonlinearity = Nonlinearity::Tanh;  ///< Gives the next state.
};

/// An LSTM's hidden and cell states.
struct LSTMState {
  Tensor h = {}, c = {};  ///< Of one shape. `h` is also the output.

  /// What forward hooks see.
  auto tensors() { return std::tie(h, c); }
  auto tensors() const { return std::tie(h, c); }
};

/// What a recurrent layer gives, for D directions.
template <class State>
struct RecurrentOutput {
  Tensor output;  ///< [T, N, D hidden_size]: the last layer's hidden states.
  State state;    ///< The final one, [num_layers D, N, hidden_size].

  /// What forward hooks see.
  auto tensors() { return std::tie(output, state); }
};

/// What the recurrent layers and cells share: their parameters, and how those are stacked.
class RecurrentBase : public Module {
 public:
  /// The parameters of one layer and direction. A cell has only layer 0.
  RecurrentWeights weights(int64_t layer = 0, bool reverse = false) const;

 protected:
  /// The kind of cell.
  enum class Mode : std::uint8_t { Tanh, ReLU, LSTM, GRU };

  /// Errors give `name`. A cell's parameters have no "_l0" in their names.
  RecurrentBase(std::string_view name, Mode mode, int64_t input_size, int64_t hidden_size,
                const RecurrentOptions& options, bool is_cell);

  /// Only an LSTM has a `c`.
  RecurrentOutput<LSTMState> run(const Tensor& x, const LSTMState& state, const Tensor& lengths);
  /// The same for one step of a cell.
  LSTMState step(const Tensor& x, const LSTMState& state);

  bool depends_on_mode() const override { return options_.dropout > 0; }
  /// The activation of a plain RNN.
  Nonlinearity nonlinearity() const;
  /// A new M of the same sizes.
  template <class M, class Options>
  std::unique_ptr<Module> rebuild_as(const Options& options) const {
    return std::make_unique<M>(input_size_, hidden_size_, options);
  }
  /// The options that it was made with.
  const RecurrentOptions& options() const { return options_; }

 private:
  int64_t directions() const { return options_.bidirectional ? 2 : 1; }
  LSTMResult run_one(const Tensor& x, const LSTMState& state, int64_t layer,
                     const spool::RecurrentOptions& options) const;

  Mode mode_;
  int64_t input_size_, hidden_size_;
  RecurrentOptions options_;
  std::vector<const Tensor*> parameters_;  // Four for each layer and direction.
};

/// A layer over whole sequences: [T, N, input_size], or [T, input_size] with states that lack N
/// too. The optional `lengths`, [N], marks each sample's later steps as padding, as a packed
/// sequence does.
template <class State>
class RecurrentLayer : public RecurrentBase {
 public:
  /// Every step's output, and the last state. Without a `state` it starts from zeros.
  RecurrentOutput<State> operator()(const Tensor& x, const State& state = {},
                                    const Tensor& lengths = {});

 protected:
  using RecurrentBase::RecurrentBase;
};

/// One step: from [N, input_size] and a state of [N, hidden_size], or both without N, to the next.
template <class State>
class RecurrentCell : public RecurrentBase {
 public:
  /// The next state. Without a `state` it starts from zeros.
  State operator()(const Tensor& x, const State& state = {});

 protected:
  using RecurrentBase::RecurrentBase;
};

extern template class RecurrentLayer<Tensor>;
extern template class RecurrentLayer<LSTMState>;
extern template class RecurrentCell<Tensor>;
extern template class RecurrentCell<LSTMState>;

/// Elman's recurrent network: `auto [output, h] = rnn(x)`.
class RNN : public RecurrentLayer<Tensor> {
 public:
  /// Each step takes `input_size` features, and each direction has `hidden_size` units.
  RNN(int64_t input_size, int64_t hidden_size, const RNNOptions& options = {});

 protected:
  std::unique_ptr<Module> rebuild() const override;
};

/// Gated recurrent units: `auto [output, h] = gru(x)`.
class GRU : public RecurrentLayer<Tensor> {
 public:
  /// The sizes are as RNN's. The weights hold three gates.
  GRU(int64_t input_size, int64_t hidden_size, const GRUOptions& options = {});

 protected:
  std::unique_ptr<Module> rebuild() const override;
};

/// Long short-term memory: `auto [output, state] = lstm(x, {h, c})`.
class LSTM : public RecurrentLayer<LSTMState> {
 public:
  /// The sizes are as RNN's. The weights hold four gates.
  LSTM(int64_t input_size, int64_t hidden_size, const LSTMOptions& options = {});

 protected:
  std::unique_ptr<Module> rebuild() const override;
};

/// One step of an RNN: `h = cell(x, h)`.
class RNNCell : public RecurrentCell<Tensor> {
 public:
  /// Takes `input_size` features, and has `hidden_size` units.
  RNNCell(int64_t input_size, int64_t hidden_size, const RNNCellOptions& options = {});

 protected:
  std::unique_ptr<Module> rebuild() const override;
};

/// One step of a GRU: `h = cell(x, h)`.
class GRUCell : public RecurrentCell<Tensor> {
 public:
  /// The sizes are as RNNCell's. The weights hold three gates.
  GRUCell(int64_t input_size, int64_t hidden_size, const CellOptions& options = {});

 protected:
  std::unique_ptr<Module> rebuild() const override;
};

/// One step of an LSTM: `state = cell(x, state)`.
class LSTMCell : public RecurrentCell<LSTMState> {
 public:
  /// The sizes are as RNNCell's. The weights hold four gates.
  LSTMCell(int64_t input_size, int64_t hidden_size, const CellOptions& options = {});

 protected:
  std::unique_ptr<Module> rebuild() const override;
};

}  // namespace spool::nn
