#pragma once

#include <functional>
#include <iosfwd>
#include <spool/nn/module.hpp>
#include <string>

namespace spool::nn {

/// A table of the modules in `model`, with the shapes that each gives for `input` and its number
/// of parameters. The model runs once in eval mode, and is left as it was.
std::string summary(Layer& model, const Tensor& input);

/// The same for any module. `run` calls it: `summary(net, [&] { net(a, b); })`.
std::string summary(Module& model, const std::function<void()>& run);

/// Prints that table without the shapes.
std::ostream& operator<<(std::ostream& stream, const Module& model);

}  // namespace spool::nn
