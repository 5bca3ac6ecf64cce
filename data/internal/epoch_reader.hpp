#pragma once

#include <chrono>
#include <optional>
#include <spool/data/internal/prefetcher.hpp>
#include <spool/data/loader.hpp>

namespace spool::data {

/// Whether a loader gives each sample a generator of its own. Otherwise it serves the dataset as a
/// plain loop would, drawing from the default generator.
bool has_sample_streams(const Dataset& dataset, const DataLoaderOptions& options);

/// All that an epoch's batches follow from, beside the dataset and the options.
struct EpochPlan {
  std::uint64_t seed;
  int64_t epoch;
  int64_t samples;
  int64_t batches;
  int rank;
  int ranks;
};

/// Loads one rank's share of the batches of one epoch.
class EpochReader {
 public:
  EpochReader(std::shared_ptr<const Dataset> dataset, DataLoaderOptions options,
              const EpochPlan& plan);

  /// Batch `number`, which must be the one after the last that was returned.
  Batch read(int64_t number);

 private:
  int workers_wanted() const;
  Batch load_share(int64_t number) const;
  Batch load(std::span<const int64_t> indices) const;

  std::shared_ptr<const Dataset> dataset_;
  DataLoaderOptions options_;
  EpochPlan plan_;
  bool has_streams_;
  bool is_thread_safe_;
  std::vector<int64_t> order_;
  std::chrono::nanoseconds lost_{};  // What prefetching would have saved so far.
  std::optional<Prefetcher> prefetcher_;
};

}  // namespace spool::data
