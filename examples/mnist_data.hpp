#pragma once

// What the examples on Fashion-MNIST, or any set like it, have in common.

#include <spool/spool.hpp>
#include <string>

#include "mnist_models.hpp"

namespace mnist {

using namespace spool;

/// Where Debian's dataset-fashion-mnist puts its files.
inline constexpr const char* kFashionFolder = "/usr/share/datasets/fashion-mnist";

/// IDX files do not name their classes, so any other set's go by their numbers.
inline std::vector<std::string> class_names(const std::string& folder) {
  if (folder != kFashionFolder) return {};
  return {"T-shirt/top", "Trouser", "Pullover", "Dress", "Coat",
          "Sandal",      "Shirt",   "Sneaker",  "Bag",   "Ankle boot"};
}

/// One split of a set; if `quick`, only its first few images.
inline data::TensorDataset read(const std::string& folder, data::Split split, bool quick) {
  const data::TensorDataset set = data::read_mnist(folder, split);
  const int64_t count = quick ? 512 : set.size();
  return data::TensorDataset(slice(set.inputs(), 0, 0, count), slice(set.targets(), 0, 0, count));
}

/// Labels count from zero, so the largest says how many classes there are.
inline Sizes sizes_of(const data::TensorDataset& set) {
  if (set.inputs().numel() == 0) throw Error("a part of the dataset has no images");
  const auto largest = max(set.targets()).item<int64_t>();
  if (min(set.targets()).item<int64_t>() < 0 || largest > 65535) {
    throw Error("the labels must lie between 0 and 65535");
  }
  return {set.inputs().size(2), set.inputs().size(3), largest + 1};
}

inline std::string describe(const Sizes& sizes) {
  return std::to_string(sizes.height) + "x" + std::to_string(sizes.width) + " images in " +
         std::to_string(sizes.classes) + " classes";
}

inline void require_fit(const Sizes& model, const data::TensorDataset& test_set) {
  const Sizes test = sizes_of(test_set);
  if (test.height != model.height || test.width != model.width || test.classes > model.classes) {
    throw Error("the model is for " + describe(model) + ", but the test set has " + describe(test));
  }
}

inline std::string epoch_label(int epoch, int epochs) {
  return "epoch " + std::to_string(epoch) + "/" + std::to_string(epochs);
}

/// The share of right answers.
inline double accuracy(nn::Layer& model, const data::TensorDataset& set) {
  data::DataLoader batches(set, {.batch_size = 64});
  return evaluate(model, batches)["accuracy"];
}

}  // namespace mnist
