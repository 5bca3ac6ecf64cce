#pragma once

#include <spool/nn/module.hpp>
#include <tuple>

namespace spool::nn {

/// A layer that is an op with fixed settings. `Self` is constructed from those same settings.
template <class Self, class... Settings>
class OpLayer : public Layer {
 public:
  Tensor forward(const Tensor& x) override {
    return std::apply([&](const auto&... settings) { return op_(x, settings...); }, settings_);
  }

 protected:
  /// The op takes the input, and then the settings.
  using Op = Tensor (*)(const Tensor&, Settings...);

  /// Keeps copies of `settings`, and passes them to `op` at each call.
  explicit OpLayer(Op op, Settings... settings) : op_(op), settings_(settings...) {}

  /// The settings, as a tuple.
  const auto& settings() const { return settings_; }

  std::unique_ptr<Module> rebuild() const override {
    return std::make_unique<Self>(std::make_from_tuple<Self>(settings_));
  }

 private:
  Op op_;
  std::tuple<std::decay_t<Settings>...> settings_;
};

}  // namespace spool::nn
