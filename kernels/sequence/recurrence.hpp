#pragma once

#include <spool/core/array.hpp>
#include <spool/kernels/sequence/cell.hpp>
#include <vector>

namespace spool::kernels {

/// The part of a recurrent layer that must go step by step, over T steps, N samples, H units and G
/// gates, in float32 or float64. Every array but the weight has its last axis contiguous.
struct Recurrence {
  Cell cell = Cell::Tanh;
  bool reverse = false;
  /// Empty, or each sample's number of steps. At the others its state stays and its output is zero.
  std::vector<int64_t> lengths = {};
  Array weight = {};  ///< [G H, H].
  Array gates = {};   ///< [T, N, G H]: the input's share of the gates, which recur() overwrites.
  /// [T + 1, N, H], row-major. Step t lies between states t and t + 1, and the first state, or in
  /// reverse the last, is given. Only an LSTM needs it given in `memory`.
  Array hidden = {}, memory = {};
};

/// Fills in the states, and `output`, [T, N, H]. `bias` is [G H] or undefined.
void recur(const Array& output, const Recurrence& job, const Array& bias);

struct RecurrenceGradients {
  Array output;          ///< Given.
  Array hidden, memory;  ///< [N, H], row-major: given for the final state, left for the initial.
  /// [T, N, G H]: of the two products that add up to the gates. One array unless the cell is a GRU.
  Array input_share, state_share;
};

void recur_backward(const RecurrenceGradients& grads, const Recurrence& job);

}  // namespace spool::kernels
