#pragma once

#include <cstdint>

namespace spool::kernels {

using std::int64_t;

enum class Cell : std::uint8_t { Tanh, ReLU, LSTM, GRU };

/// How many blocks of rows a cell's weights have.
constexpr int64_t gate_count(Cell cell) {
  if (cell == Cell::LSTM) return 4;
  return cell == Cell::GRU ? 3 : 1;
}

/// Some consecutive units of one sample at one time step. Gates are in PyTorch's order.
template <class T>
struct CellStep {
  int64_t units;
  int64_t gate_stride;  ///< From a unit's element in one gate to that in the next.
  T* gates;             ///< Forward finds the input's share here, and leaves the gates' values.
  const T* hidden_before;
  T* hidden_after;
  const T* memory_before;
  T* memory_after;  ///< An LSTM's cell state. A GRU keeps the state's share of its new gate here.
};

/// The gradients that belong to a CellStep.
template <class T>
struct CellGradients {
  const T* output;
  T* hidden;  ///< From that of the state after to that of the state before, but for the product.
  T* memory;  ///< The same, for an LSTM.
  T* input_share;
  T* state_share;  ///< Only a GRU's differs from `input_share`, and only a GRU writes it.
};

/// The elementwise part of a recurrent cell, for the current SIMD target.
template <class T>
struct CellKernel {
  /// `state_share` is the hidden state's product with its weight, laid out like the gates.
  void (*forward)(CellStep<T> step, const T* state_share);
  void (*backward)(CellStep<T> step, CellGradients<T> grads);

  static CellKernel current(Cell cell);
};

}  // namespace spool::kernels
