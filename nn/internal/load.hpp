#pragma once

#include <spool/core/internal/function_ref.hpp>
#include <spool/nn/module.hpp>

namespace spool::nn::detail {

/// Copies each tensor of `sources` into the one of `targets` with its name. Either all is written,
/// or an error that names `owner` lists every mismatch.
IncompatibleKeys load(std::string_view owner, const StateDict& targets, const StateDict& sources,
                      const LoadOptions& options = {});

/// Whether `state` has the very elements of `own` under `name`, so that loading them does nothing.
bool gives_back(const StateDict& state, std::string_view name, const Tensor& own);

/// Zeros that take no memory, for a tensor that a load has yet to allocate.
Tensor stand_in(const Shape& shape, DType dtype);

/// What a load leaves out, and what it copies: a tied tensor under only one of its names.
struct Match {
  IncompatibleKeys keys;
  std::vector<std::string> names;
};

/// Whether the sources of two names differ once they have a dtype.
using Differ = FunctionRef<bool(const std::string&, const std::string&, DType)>;

/// The checks of load(), which read no elements of `sources` themselves.
Match match(std::string_view owner, const StateDict& targets, const StateDict& sources,
            const LoadOptions& options, Differ differ);

}  // namespace spool::nn::detail
