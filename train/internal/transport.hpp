#pragma once

#include <spool/core/array.hpp>
#include <spool/train/distributed.hpp>

namespace spool::distributed {

/// All ranks start the operations of one lane in the same order. Gradients have their own, because
/// when a bucket fills depends on the parameters that a rank has used.
enum class Lane : std::uint8_t { Calls, Gradients };

/// `Moving` is worth another poll at once.
enum class Progress : std::uint8_t { Done, Moving, Waiting };

/// All that Spool asks of MPI. Nothing here blocks, and the arrays, which are dense, are kept alive
/// until their operation is done.
class Transport {
 public:
  virtual ~Transport() = default;

  /// Returns the array that will hold all ranks' `own` combined, which have a compute type. That
  /// may be `own` itself, unless something else holds it too.
  virtual Array start_reduce(Lane lane, Array own, ReduceOp op) = 0;
  virtual void start_broadcast(Lane lane, const Array& array, int root) = 0;
  /// Each rank has filled its own one of the `rows`, and gets the others.
  virtual void start_gather(Lane lane, const Array& rows) = 0;
  /// Moves all operations on, and says how those of `lane` stand.
  virtual Progress poll(Lane lane) = 0;

  /// Follows the last operation, on every rank.
  virtual void close() = 0;
  /// Ends every rank.
  virtual void abort(int status) = 0;

  int rank = 0;
  int size = 1;
  bool shares_a_core = false;  ///< So it must not spin while it waits.
};

}  // namespace spool::distributed
