#pragma once

#include <atomic>
#include <cstdint>

namespace spool {

/// Names an endless sequence of random bits, any part of which can be computed on its own.
struct RandomStream {
  std::uint64_t seed = 0;   ///< The key of the counter-based generator.
  std::uint64_t index = 0;  ///< Which of that key's streams.
};

/// Hands each random op a fresh stream. Its whole state is a seed and a count, and it may be shared
/// between threads.
class Generator {
 public:
  /// Starts at the first stream of `seed`.
  explicit Generator(std::uint64_t seed = 0) : seed_(seed) {}
  /// A copy goes on to draw the same numbers as the original.
  Generator(const Generator& other) { set_state(other.state()); }
  Generator& operator=(const Generator& other) {
    if (this != &other) set_state(other.state());
    return *this;
  }
  ~Generator() = default;

  /// A stream that this generator has not given out before.
  RandomStream next();

  /// The stream that next() will return; set_state() replays from there.
  RandomStream state() const { return {seed_, next_index_}; }
  /// Goes on from what state() gave.
  void set_state(const RandomStream& state) {
    seed_ = state.seed;
    next_index_ = state.index;
  }

 private:
  std::atomic<std::uint64_t> seed_ = 0;
  std::atomic<std::uint64_t> next_index_ = 0;
};

/// The generator that ops use unless given another. It starts from seed 0.
Generator& default_generator();

/// Restarts the default generator from `seed`.
void manual_seed(std::uint64_t seed);

}  // namespace spool
