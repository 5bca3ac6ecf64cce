#pragma once

#include <spool/core/array.hpp>
#include <spool/kernels/recurrent/cell.hpp>
#include <vector>

namespace spool::kernels {

/// A recurrent layer over T steps, N samples, H units and G gates, in float32 or float64. Every
/// array but the weights has its last axis contiguous.
struct Recurrence {
  Cell cell = Cell::Tanh;
  bool reverse = false;
  /// Empty, or each sample's number of steps. At the others its state stays and its output is zero.
  std::vector<int64_t> lengths = {};
  Array x = {};             ///< [T, N, I], row-major.
  Array input_weight = {};  ///< [G H, I].
  Array state_weight = {};  ///< [G H, H].
  /// [T, N, G H], from empty_gates(). Forward alone needs only one_span() of them.
  Array gates = {};
  /// [T + 1, N, H], row-major. Step t lies between states t and t + 1, and the first state, or in
  /// reverse the last, is given. Only an LSTM needs it given in `memory`. Forward alone needs only
  /// two, of which state t is number t % 2.
  Array hidden = {}, memory = {};
};

/// Room for gates of that shape.
Array empty_gates(const Shape& shape, DType dtype);

/// The shape of the part of those gates that is worked on at a time.
Shape one_span(const Shape& gates);

/// Fills in the gates, the states and `output`, [T, N, H]. The biases are [G H] or undefined.
void recur(const Array& output, const Recurrence& job, const Array& input_bias,
           const Array& state_bias);

struct RecurrenceGradients {
  Array output;          ///< Given.
  Array hidden, memory;  ///< [N, H], row-major: given for the final state, left for the initial.
  /// Room for those that are wanted. If one bias's is, both are.
  Array x, input_weight, state_weight, input_bias, state_bias;
};

/// Needs `x` for its weight's gradient, and that weight for x's.
void recur_backward(const RecurrenceGradients& grads, const Recurrence& job);

}  // namespace spool::kernels
