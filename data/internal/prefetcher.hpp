#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <spool/data/dataset.hpp>
#include <thread>

namespace spool::data {

/// Loads batches [first, last) on threads of its own, at most `depth` ahead of the one taken next.
class Prefetcher {
 public:
  Prefetcher(std::function<Batch(int64_t)> load, int64_t first, int64_t last, int threads,
             int depth);

  /// Waits for the next batch in order, and throws what loading it threw.
  Batch take();

 private:
  void work(const std::stop_token& stop);

  std::function<Batch(int64_t)> load_;
  std::mutex mutex_;
  std::condition_variable_any has_changed_;
  std::map<int64_t, std::future<Batch>> ready_;
  int64_t next_taken_;
  int64_t next_loaded_;
  int64_t last_;
  int depth_;
  std::vector<std::jthread> threads_;  // Last, so that they end before the rest does.
};

}  // namespace spool::data
