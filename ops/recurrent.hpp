#pragma once

// One recurrent layer, in one direction, over a whole sequence `x` of [T, N, input_size]. States
// are [N, H], and an undefined initial one means zeros. nn::LSTM and its relatives stack these.

#include <spool/autograd/tensor.hpp>

namespace spool {

/// The weights of a layer with H units and G gates, in PyTorch's order of gates.
struct RecurrentWeights {
  Tensor weight_ih;     ///< [G H, input_size].
  Tensor weight_hh;     ///< [G H, H].
  Tensor bias_ih = {};  ///< Optional: [G H].
  Tensor bias_hh = {};  ///< Optional: [G H].
};

/// Options of the recurrent ops.
struct RecurrentOptions {
  /// Optional: each sample's number of steps, as [N] integers from 0 to T. Later steps are padding:
  /// their input is ignored, their output is zero, and the state passes through them.
  Tensor lengths = {};
  bool reverse = false;  ///< Go from each sample's last step to its first.
};

/// What rnn_tanh(), rnn_relu() and gru() give.
struct RecurrentResult {
  Tensor output;  ///< [T, N, H]: the hidden state after each step.
  Tensor h;       ///< The final hidden state.
};

/// What lstm() gives.
struct LSTMResult {
  Tensor output;  ///< [T, N, H]: the hidden state after each step.
  Tensor h, c;    ///< The final hidden and cell states.
};

/// h = tanh(x weight_ih^T + bias_ih + h weight_hh^T + bias_hh) at each step.
RecurrentResult rnn_tanh(const Tensor& x, const Tensor& h, const RecurrentWeights& weights,
                         const RecurrentOptions& options = {});

/// The same with relu.
RecurrentResult rnn_relu(const Tensor& x, const Tensor& h, const RecurrentWeights& weights,
                         const RecurrentOptions& options = {});

/// Gated recurrent units. The gates are reset, update and new.
RecurrentResult gru(const Tensor& x, const Tensor& h, const RecurrentWeights& weights,
                    const RecurrentOptions& options = {});

/// Long short-term memory. The gates are input, forget, cell and output.
LSTMResult lstm(const Tensor& x, const Tensor& h, const Tensor& c, const RecurrentWeights& weights,
                const RecurrentOptions& options = {});

}  // namespace spool
