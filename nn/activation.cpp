#include <cmath>
#include <spool/nn/activation.hpp>
#include <spool/nn/internal/options.hpp>
#include <spool/ops/create.hpp>
#include <spool/ops/internal/conv_chain.hpp>

namespace spool::nn {
namespace {

double finite(std::string_view layer, std::string_view option, double value) {
  check(std::isfinite(value), "{}: {} is {}, but must be finite", layer, option, value);
  return value;
}

}  // namespace

ClippedReLU::ClippedReLU(double ceiling) : OpLayer(clipped_relu, ceiling) {
  check(ceiling > 0, "ClippedReLU: ceiling is {}, but must be above 0", ceiling);
}

LeakyReLU::LeakyReLU(double negative_slope)
    : OpLayer(leaky_relu, finite("LeakyReLU", "negative_slope", negative_slope)) {}

ELU::ELU(double alpha) : OpLayer(elu, finite("ELU", "alpha", alpha)) {}

// The layer keeps a literal, since the caller's text may not last.
GELU::GELU(std::string_view approximate) : OpLayer(gelu, approximate == "tanh" ? "tanh" : "none") {
  check(approximate == "none" || approximate == "tanh",
        R"(GELU: approximate is "{}", but must be "none" or "tanh")", approximate);
}

Softplus::Softplus(double beta, double threshold)
    : OpLayer(softplus, finite("Softplus", "beta", beta), threshold) {
  check(beta != 0, "Softplus: beta is 0, but the result is divided by it");
  check(!std::isnan(threshold), "Softplus: threshold is not a number");
}

PReLU::PReLU(int64_t num_parameters, double init)
    : weight(
          parameter("weight", full({detail::at_least(1, "PReLU", "num_parameters", num_parameters)},
                                   finite("PReLU", "init", init)))) {}

std::unique_ptr<Module> PReLU::rebuild() const { return std::make_unique<PReLU>(weight.numel()); }

bool ReLU::join(ConvChain& chain) { return chain.add_relu(); }

}  // namespace spool::nn
