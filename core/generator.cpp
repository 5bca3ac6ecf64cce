#include <spool/core/generator.hpp>

namespace spool {

Generator& default_generator() {
  static Generator generator;
  return generator;
}

void manual_seed(std::uint64_t seed) { default_generator().set_state({.seed = seed}); }

}  // namespace spool
