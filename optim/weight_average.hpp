#pragma once

#include <optional>
#include <spool/nn/module.hpp>
#include <spool/optim/settings.hpp>

namespace spool::optim {

/// Options of WeightAverage.
struct WeightAverageOptions {
  /// The old average's share in the new. std::nullopt gives all updates the same share.
  std::optional<double> decay = 0.999;
  bool use_buffers = false;  ///< Also average floating-point buffers, such as running statistics.
};

/// A moving average of a model's weights, which often does better than the last ones.
class WeightAverage {
 public:
  /// Starts as a copy of the weights. It keeps handles to them, for update() to read.
  explicit WeightAverage(const nn::Module& model, const WeightAverageOptions& options = {});
  WeightAverage(WeightAverage&&) noexcept = default;
  WeightAverage& operator=(WeightAverage&&) noexcept = default;
  ~WeightAverage() = default;

  /// Takes in the model's current weights. The first call replaces the average with them.
  void update();
  /// The model's state dictionary with the averages in it, to load into a model or to save.
  StateDict weights() const;

  /// The averages, the options and the number of updates.
  StateDict state_dict() const;
  /// Restores all that. Otherwise throws, and changes nothing.
  void load_state_dict(const StateDict& state);
  /// The averages, which io::load() fills straight from a file: see io::in_place_state().
  StateDict in_place_state() const;

 private:
  struct Entry {
    std::vector<std::string> names;
    Tensor current;
    Tensor average;  // Undefined for a buffer that is not averaged.
  };

  Settings settings();

  std::vector<Entry> entries_;
  double decay_;
  bool is_even_;
  int64_t n_averaged_ = 0;
};

}  // namespace spool::optim
