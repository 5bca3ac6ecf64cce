#pragma once

#include <optional>

namespace spool::detail {

/// What this thread's mean losses over classes have divided by since the last call, added up: their
/// targets' class weights. Empty if none has run. With it, the means of batches can be combined.
std::optional<double> take_class_weight();

}  // namespace spool::detail
