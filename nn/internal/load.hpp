#pragma once

#include <spool/nn/module.hpp>

namespace spool::nn::detail {

/// Copies each tensor of `sources` into the one of `targets` with its name. Either all is written,
/// or an error that names `owner` lists every mismatch.
IncompatibleKeys load(std::string_view owner, const StateDict& targets, const StateDict& sources,
                      const LoadOptions& options = {});

}  // namespace spool::nn::detail
