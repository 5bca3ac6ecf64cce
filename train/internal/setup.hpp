#pragma once

// What follows from a Trainer's options.

#include <spool/train/trainer.hpp>

namespace spool::detail {

/// Throws for options that make no sense.
const TrainerOptions& checked(const TrainerOptions& options);

/// The name of the score that decides what is best, and which way is better.
std::string monitor_of(const TrainerOptions& options, bool validates);
optim::Mode mode_of(const TrainerOptions& options);

/// The parts and settings that are known before the data is. The settings are all that steers the
/// run, but for the number of epochs: a run may be resumed to go on for longer.
Checkpoint checkpoint_of(nn::Module& model, optim::Optimizer& optimizer,
                         const TrainerOptions& options);

/// Adds the rest, for one run.
Checkpoint checkpoint_of(Run& run, Checkpoint checkpoint);

}  // namespace spool::detail
