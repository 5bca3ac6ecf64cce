#pragma once

#include <spool/core/generator.hpp>
#include <spool/core/internal/local_generator.hpp>
#include <spool/data/dataset.hpp>

namespace spool::data {

/// Throws, naming `who`, unless `index` is in [0, size).
void check_index(std::string_view who, int64_t index, int64_t size);

/// get() for a dataset whose own way is get_batch().
Sample sample_from_batch(const Dataset& dataset, int64_t index);

/// A seed that is unrelated to those of any other `seed` or `key`.
std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t key);

/// For the scope in which a loader fetches the samples at `indices`, gives each a generator that
/// follows from `seed` and its index alone. Draws outside any sample come from one more.
class SampleStreams {
 public:
  SampleStreams(std::uint64_t seed, std::span<const int64_t> indices);
  SampleStreams(const SampleStreams&) = delete;
  SampleStreams& operator=(const SampleStreams&) = delete;
  ~SampleStreams();

 private:
  std::vector<Generator> of_rows_;
  Generator of_batch_;
  LocalGenerator local_{of_batch_};
  std::span<Generator> outer_;
};

/// get() at each index, with that row's generator as the default one. Rows rather than indices find
/// the generators, since wrappers may have renumbered the samples on the way here.
std::vector<Sample> get_samples(const Dataset& dataset, std::span<const int64_t> indices);

}  // namespace spool::data
