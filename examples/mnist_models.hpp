#pragma once

// Three classifiers for grey images. Each takes [N, 1, height, width] and gives [N, classes].
// The braces make every compiler build the layers in order, so a seed gives each the same weights.

#include <spool/core/error.hpp>
#include <spool/nn/nn.hpp>
#include <string>

namespace mnist {

namespace nn = spool::nn;

/// What a model must fit. The defaults are MNIST's.
struct Sizes {
  int64_t height = 28;
  int64_t width = 28;
  int64_t classes = 10;
};

inline void require_side(const Sizes& sizes, int64_t side, const std::string& model) {
  if (sizes.height >= side && sizes.width >= side) return;
  throw spool::Error(model + " needs images of at least " + std::to_string(side) +
                     " pixels a side; mlp takes any size");
}

/// Two 3x3 convolutions and a wide hidden layer, with dropout.
inline nn::Sequential cnn(const Sizes& sizes = {}) {
  require_side(sizes, 6, "cnn");
  // Each convolution trims two pixels from a side, and pooling halves what is left.
  const auto side = [](int64_t pixels) { return (pixels - 4) / 2; };
  return nn::Sequential{nn::Conv2d(1, 32, 3),
                        nn::ReLU(),
                        nn::Conv2d(32, 64, 3),
                        nn::ReLU(),
                        nn::MaxPool2d(2),
                        nn::Dropout(0.25),
                        nn::Flatten(),
                        nn::Linear(64 * side(sizes.height) * side(sizes.width), 128),
                        nn::ReLU(),
                        nn::Dropout(0.5),
                        nn::Linear(128, sizes.classes)};
}

/// LeNet-5, with ReLU and max pooling.
inline nn::Sequential lenet(const Sizes& sizes = {}) {
  require_side(sizes, 12, "lenet");
  const auto side = [](int64_t pixels) { return (pixels / 2 - 4) / 2; };
  return nn::Sequential{nn::Conv2d(1, 6, 5, {.padding = 2}),
                        nn::ReLU(),
                        nn::MaxPool2d(2),
                        nn::Conv2d(6, 16, 5),
                        nn::ReLU(),
                        nn::MaxPool2d(2),
                        nn::Flatten(),
                        nn::Linear(16 * side(sizes.height) * side(sizes.width), 120),
                        nn::ReLU(),
                        nn::Linear(120, 84),
                        nn::ReLU(),
                        nn::Linear(84, sizes.classes)};
}

/// Two hidden layers on the bare pixels, which may also come as [N, height * width].
inline nn::Sequential mlp(const Sizes& sizes = {}) {
  return nn::Sequential{nn::Flatten(), nn::Linear(sizes.height * sizes.width, 256),
                        nn::ReLU(),    nn::Linear(256, 128),
                        nn::ReLU(),    nn::Linear(128, sizes.classes)};
}

}  // namespace mnist
