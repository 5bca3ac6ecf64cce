#pragma once

#include <spool/spool.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"

namespace spool::test {

/// Points in the plane, labelled by their quadrant.
inline data::TensorDataset quadrants(int64_t count) {
  const Tensor points = randn({count, 2});
  const Tensor sides = cast(points > 0, DType::Int64);
  return data::TensorDataset(points, sum(sides * tensor<int64_t>({1, 2}), 1));
}

/// All that a run on them needs, made alike each time. An epoch has 7 batches, the last one short.
struct Toy {
  explicit Toy(bool is_noisy = false) : is_noisy(is_noisy) {}

  /// Fits quietly.
  History fit(TrainerOptions options, const std::function<void(Trainer&)>& prepare = {}) {
    options.progress = false;
    Trainer trainer(model, adam, options);
    if (prepare) prepare(trainer);
    return trainer.fit(training, validation);
  }

  bool is_noisy;
  bool is_seeded = (manual_seed(0), true);
  nn::Sequential model = is_noisy
                             ? nn::Sequential{nn::Linear(2, 16), nn::BatchNorm1d(16), nn::ReLU(),
                                              nn::Dropout(0.2), nn::Linear(16, 4)}
                             : nn::Sequential{nn::Linear(2, 16), nn::ReLU(), nn::Linear(16, 4)};
  optim::Adam adam{model.parameters(), {.lr = 0.02}};
  data::DataLoader training{quadrants(100), {.batch_size = 16, .shuffle = true}};
  data::DataLoader validation{quadrants(50), {.batch_size = 16}};
};

inline bool identical(const StateDict& a, const StateDict& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
    return x.first == y.first && identical(x.second, y.second);
  });
}

StateDict copy_of(const io::Stateful auto& object) {
  StateDict state = object.state_dict();
  for (auto& [name, value] : state) value = clone(detach(value));
  return state;
}

}  // namespace spool::test
