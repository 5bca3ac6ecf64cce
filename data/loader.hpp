#pragma once

#include <concepts>
#include <iterator>
#include <memory>
#include <optional>
#include <spool/autograd/state_dict.hpp>
#include <spool/core/generator.hpp>
#include <spool/data/collate.hpp>
#include <spool/data/dataset.hpp>
#include <spool/data/transform.hpp>

namespace spool::data {

class EpochReader;

/// Options of DataLoader.
struct DataLoaderOptions {
  int64_t batch_size = 1;          ///< Samples per batch, over all ranks together.
  bool shuffle = false;            ///< Take the samples in a new random order in each epoch.
  bool drop_last = false;          ///< Leave out a last batch that would be smaller.
  Generator* generator = nullptr;  ///< Seeds the shuffle, once. Null means default_generator().
  /// Threads that load batches ahead. By default there are some if loading proves slow and the
  /// dataset, `collate` and `transform` are thread-safe. Asking for some vouches that they are.
  std::optional<int> num_workers = {};
  int prefetch_factor = 2;   ///< Batches that each of those threads may have ready.
  Collate collate = {};      ///< Makes a batch of samples, in place of the dataset's get_batch().
  Transform transform = {};  ///< Changes each whole batch, as mixup() does.
};

/// Serves a dataset in batches. Each `for (auto [input, target] : loader)` is one epoch.
class DataLoader {
 public:
  /// Walks over the rest of an epoch, once.
  class Iterator {
   public:
    /// For the standard library's ranges.
    using value_type = Batch;
    using difference_type = std::ptrdiff_t;

    /// These are as for any input iterator.
    const Batch& operator*() const { return batch_; }
    const Batch* operator->() const { return &batch_; }
    Iterator& operator++() {
      batch_ = {};  // Frees its memory for the next one.
      batch_ = loader_->next();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !batch_.input.defined(); }

   private:
    friend class DataLoader;
    explicit Iterator(DataLoader* loader) : loader_(loader), batch_(loader->next()) {}

    DataLoader* loader_;
    Batch batch_;
  };

  /// Shares `dataset`, whose size must not change.
  explicit DataLoader(std::shared_ptr<const Dataset> dataset,
                      const DataLoaderOptions& options = {});
  /// Keeps a copy of `dataset`. A copy of a TensorDataset shares its elements.
  template <std::derived_from<Dataset> D>
  explicit DataLoader(D dataset, const DataLoaderOptions& options = {})
      : DataLoader(std::make_shared<const D>(std::move(dataset)), options) {}

  /// The number of batches in an epoch.
  int64_t size() const;
  /// The epoch under way or about to start, counted from zero.
  int64_t epoch() const { return epoch_; }
  /// The dataset that it serves.
  const Dataset& dataset() const { return *dataset_; }

  /// From now on serves only share `rank` of `ranks` of each batch. The shares are consecutive
  /// rows, differ in size by at most one, and may have no rows. `batch_size` stays that of the
  /// whole.
  void set_shard(int rank, int ranks);
  /// The samples, over all ranks, in the batch last served; 0 before an epoch's first.
  int64_t global_batch_size() const;

  /// Starts an epoch, giving up any that was left early. After load_state_dict() it instead goes on
  /// with the saved one.
  Iterator begin();
  /// Reaching it moves the loader on to the next epoch.
  static std::default_sentinel_t end() { return {}; }

  /// The seed, the epoch, how many of its batches have been served, and the settings. It does not
  /// depend on the shard or on prefetching.
  StateDict state_dict() const;
  /// Goes to a saved position. Throws, changing nothing, if it was saved with other settings.
  void load_state_dict(const StateDict& state);

 private:
  /// The next batch, or an undefined one that ends the epoch.
  Batch next();
  void start_epoch(int64_t epoch);

  std::shared_ptr<const Dataset> dataset_;
  DataLoaderOptions options_;
  int64_t samples_ = 0;
  int64_t seed_ = 0;
  int64_t epoch_ = 0;
  int64_t served_ = 0;
  bool resuming_ = false;
  int rank_ = 0;
  int ranks_ = 1;
  std::shared_ptr<EpochReader> reader_;
};

}  // namespace spool::data
