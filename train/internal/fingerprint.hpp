#pragma once

#include <spool/data/dataset.hpp>
#include <string>

namespace spool::detail {

/// A few words that tell one dataset from another: its size and a checksum. That covers all of a
/// TensorDataset. Any other may be costly to read, and is known by evenly spaced samples.
std::string fingerprint(const data::Dataset& dataset);

}  // namespace spool::detail
