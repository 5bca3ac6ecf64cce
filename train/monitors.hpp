#pragma once

// Watching a score from epoch to epoch. NaN is never an improvement, and neither is a tie.

#include <spool/nn/module.hpp>
#include <spool/optim/plateau.hpp>

namespace spool {

/// Options of EarlyStopping.
struct EarlyStoppingOptions {
  optim::Mode mode = optim::Mode::Min;  ///< Whether lower or higher scores are better.
  double min_delta = 0;                 ///< An improvement beats the best score by more than this.
};

/// Says when a score has stopped improving.
class EarlyStopping {
 public:
  /// Gives up after `patience` scores in a row without an improvement.
  explicit EarlyStopping(int64_t patience, const EarlyStoppingOptions& options = {});

  /// Takes the latest score, and returns whether to stop.
  bool step(double score);
  /// Whether the latest score was an improvement.
  bool improved() const { return steps_ > 0 && best_step_ == steps_; }
  /// The best score so far; before the first, the worst infinity.
  double best() const { return best_; }
  /// Which call of step() brought it, counted from one; zero if none has.
  int64_t best_step() const { return best_step_; }

  /// The best score and the counts of steps, but not the patience or the options.
  StateDict state_dict() const;
  /// Restores those. Otherwise throws, and changes nothing.
  void load_state_dict(const StateDict& state);

 private:
  optim::Settings counters();

  int64_t patience_;
  EarlyStoppingOptions options_;
  double best_;
  int64_t best_step_ = 0;
  int64_t steps_ = 0;
};

/// Keeps a copy of a model's parameters and buffers from when its score was best.
class BestModel {
 public:
  /// The model must outlive this.
  explicit BestModel(nn::Module& model, optim::Mode mode = optim::Mode::Min);

  /// Takes the score of the model as it is now, and copies the model if that is the best so far.
  void step(double score);
  /// Puts the copy back into the model. Throws if there has been no score to go by.
  void restore() const;
  /// The score of the copy; before the first, the worst infinity.
  double best() const { return record_.best(); }
  /// Which call of step() brought it, counted from one; zero if none has.
  int64_t best_step() const { return record_.best_step(); }

  /// The best score, its step, and the copy, whose elements are shared.
  StateDict state_dict() const;
  /// Restores those, and leaves the model alone. Otherwise throws, and changes nothing.
  void load_state_dict(const StateDict& state);
  /// The copy, which io::load() fills straight from a file: see io::in_place_state().
  StateDict in_place_state() const;

 private:
  nn::Module* model_;
  EarlyStopping record_;
  StateDict copy_;
};

}  // namespace spool
