#pragma once

#include <spool/autograd/tensor.hpp>

namespace spool {

/// Writes `value`, which has `target`'s shape and dtype and other storage, into `target`. The write
/// becomes the history of the dense tensor that owns the storage.
void record_write(const Tensor& target, const Tensor& value);

/// Gives `view`, which no longer describes its elements, the history of its part of its base.
void follow_base(const Tensor& view);

}  // namespace spool
