#pragma once

#include <concepts>
#include <iterator>
#include <memory>
#include <spool/autograd/state_dict.hpp>
#include <spool/core/generator.hpp>
#include <spool/data/dataset.hpp>
#include <vector>

namespace spool::data {

/// Options of DataLoader.
struct DataLoaderOptions {
  int64_t batch_size = 1;
  bool shuffle = false;            ///< Take the samples in a new random order in each epoch.
  bool drop_last = false;          ///< Leave out a last batch that would be smaller.
  Generator* generator = nullptr;  ///< Seeds the shuffle, once. Null means default_generator().
};

/// Serves a dataset in batches. Each `for (auto [input, target] : loader)` is one epoch.
class DataLoader {
 public:
  /// Walks over the rest of an epoch, once.
  class Iterator {
   public:
    using value_type = Batch;
    using difference_type = std::ptrdiff_t;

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
  const Dataset& dataset() const { return *dataset_; }

  /// Starts an epoch, giving up any that was left early. After load_state_dict() it instead goes on
  /// with the saved one.
  Iterator begin();
  static std::default_sentinel_t end() { return {}; }

  /// The seed, the epoch, how many of its batches have been served, and the settings.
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
  std::vector<int64_t> order_;
};

}  // namespace spool::data
