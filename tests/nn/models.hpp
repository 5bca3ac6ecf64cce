#pragma once

// Small models for the tests of Module and of clone().

#include <spool/nn/nn.hpp>
#include <spool/ops/ops.hpp>

namespace spool::test::models {

using Names = std::vector<std::string>;

Names names_of(const auto& named) {
  Names names;
  for (const auto& [name, value] : named) names.push_back(name);
  return names;
}

struct Block : nn::Layer {
  nn::Linear& fc = child("fc", nn::Linear(3, 3));
  Tensor gain = parameter("gain", full({1}, 2.0));
  Tensor shift = buffer("shift", randn({3}));
  Tensor mask = buffer("mask", ones({3}), /*persistent=*/false);
  Tensor forward(const Tensor& x) override { return (gain * fc(x) + shift) * mask; }
};

struct Net : nn::Layer {
  nn::Sequential& encoder =
      child("encoder", nn::Sequential(nn::Linear(2, 3, {.bias = false}), nn::Tanh(), Block()));
  nn::Dropout& drop = child("drop", nn::Dropout(0.25));
  Tensor forward(const Tensor& x) override { return drop(encoder(x)); }
};

struct Tied : nn::Layer {
  nn::Linear& first = child("first", nn::Linear(2, 2));
  nn::Linear& second = child("second", nn::Linear(2, 2));
  Tied() { second.weight = first.weight; }
  Tensor forward(const Tensor& x) override { return second(first(x)); }
};

}  // namespace spool::test::models
