#pragma once

#include <spool/spool.hpp>

#include "support/checks.hpp"

namespace spool::test {

/// Checks that every rank has the same bits, or that none has the tensor.
inline void check_same_everywhere(const Tensor& x) {
  for (const Tensor& other : distributed::all_gather(x)) {
    CHECK((x.defined() ? other.defined() && identical(other, x) : !other.defined()));
  }
}

/// Checks the state of `model` against `expected` in absolute terms, and against the other ranks'.
inline void check_follows(const nn::Module& model, const nn::Module& expected, double tolerance) {
  const StateDict wanted = expected.state_dict();
  for (const auto& entry : model.state_dict()) {
    CAPTURE(entry.first);
    CHECK(max(abs(entry.second - wanted.at(entry.first))).item<double>() <= tolerance);
    check_same_everywhere(entry.second);
  }
}

/// A model for images [N, 2, 6, 6] that fills several buckets.
inline nn::Sequential small_cnn(DType dtype, bool with_batch_norm, std::uint64_t seed = 1) {
  manual_seed(seed);
  nn::Sequential model{nn::Conv2d(2, 4, 3, {.bias = false})};
  if (with_batch_norm) model.push_back(nn::BatchNorm2d(4));
  model.push_back(nn::Sequential{nn::ReLU(), nn::Flatten(), nn::Linear(64, 300), nn::Tanh(),
                                 nn::Linear(300, 60), nn::Tanh(), nn::Linear(60, 3)});
  model.to(dtype);
  return model;
}

/// 23 images in batches of 7: no number of ranks divides those, and the last leaves some none.
inline data::DataLoader small_images(DType dtype, std::uint64_t shuffle_seed = 2) {
  manual_seed(2);
  const Tensor images = cast(randn({23, 2, 6, 6}) + 3, dtype);
  const Tensor labels = randint(0, 3, {23});
  manual_seed(shuffle_seed);
  return data::DataLoader(data::TensorDataset(images, labels), {.batch_size = 7, .shuffle = true});
}

}  // namespace spool::test
