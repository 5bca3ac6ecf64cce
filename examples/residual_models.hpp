#pragma once

// Two deep image classifiers built from convolution and batch norm. They take images of any size.

#include <spool/nn/nn.hpp>
#include <spool/ops/ops.hpp>

namespace vision {

using namespace spool;

inline nn::Sequential conv_norm(int64_t in, int64_t out, int64_t kernel = 3, int64_t stride = 1,
                                int64_t groups = 1) {
  return nn::Sequential{
      nn::Conv2d(in, out, kernel,
                 {.stride = stride, .padding = kernel / 2, .groups = groups, .bias = false}),
      nn::BatchNorm2d(out)};
}

inline void add_classifier(nn::Sequential& model, int64_t channels, int64_t classes) {
  model.push_back(nn::AdaptiveAvgPool2d(1));
  model.push_back(nn::Flatten());
  model.push_back(nn::Linear(channels, classes));
}

/// Two convolutions that learn a correction to their input.
inline nn::Residual residual(int64_t in, int64_t out, int64_t stride) {
  return nn::Residual{
      nn::Sequential{conv_norm(in, out, 3, stride), nn::ReLU(), conv_norm(out, out)},
      // An empty Sequential passes its input on.
      stride == 1 && in == out ? nn::Sequential() : conv_norm(in, out, 1, stride),
      Activation::ReLU};
}

/// ResNet-20: three stages of three residual blocks, each stage at half the resolution.
inline nn::Sequential resnet20(int64_t image_channels = 3, int64_t classes = 10) {
  nn::Sequential model{conv_norm(image_channels, 16), nn::ReLU()};
  int64_t channels = 16;
  for (const int64_t width : {16, 32, 64}) {
    for (int block = 0; block < 3; ++block) {
      model.push_back(residual(channels, width, width / channels));
      channels = width;
    }
  }
  add_classifier(model, channels, classes);
  return model;
}

/// Five depthwise-separable blocks, as in MobileNet.
inline nn::Sequential mobile(int64_t image_channels = 3, int64_t classes = 10) {
  nn::Sequential model{conv_norm(image_channels, 32), nn::ReLU()};
  int64_t channels = 32;
  for (const auto& [width, stride] : {std::pair{64, 1}, {128, 2}, {128, 1}, {256, 2}, {256, 1}}) {
    model.push_back(conv_norm(channels, channels, 3, stride, channels));
    model.push_back(nn::ReLU());
    model.push_back(conv_norm(channels, width, 1));
    model.push_back(nn::ReLU());
    channels = width;
  }
  add_classifier(model, channels, classes);
  return model;
}

}  // namespace vision
