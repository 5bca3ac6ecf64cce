#pragma once

#include <spool/train/internal/transport.hpp>

namespace spool::distributed {

/// Gives tensors the values that they have on rank 0, in one message. The ranks must have met and
/// agreed on their shapes and dtypes.
class Overwrite {
 public:
  /// Starts to send them.
  Overwrite(Lane lane, std::vector<Tensor> tensors);
  /// Waits for the values, and writes those that differ.
  void finish() const;

 private:
  Array place_of(std::size_t i) const;

  Lane lane_;
  std::vector<Tensor> tensors_;
  std::vector<int64_t> offsets_;
  Array message_;
};

}  // namespace spool::distributed
