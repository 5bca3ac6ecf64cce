#include <omp.h>

#include <spool/data/internal/prefetcher.hpp>

namespace spool::data {

Prefetcher::Prefetcher(std::function<Batch(int64_t)> load, int64_t first, int64_t last, int threads,
                       int depth)
    : load_(std::move(load)), next_taken_(first), next_loaded_(first), last_(last), depth_(depth) {
  while (std::ssize(threads_) < threads) {
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
}

Batch Prefetcher::take() {
  std::unique_lock lock(mutex_);
  has_changed_.wait(lock, [&] { return ready_.contains(next_taken_); });
  std::future<Batch> batch = std::move(ready_.extract(next_taken_++).mapped());
  lock.unlock();
  has_changed_.notify_all();
  return batch.get();
}

void Prefetcher::work(const std::stop_token& stop) {
  // Kernels stay on this thread: a second OpenMP team would spin against the training's.
  omp_set_max_active_levels(0);
  std::unique_lock lock(mutex_);
  const auto has_room = [&] { return next_loaded_ < next_taken_ + depth_; };
  while (has_changed_.wait(lock, stop, has_room) && !stop.stop_requested() &&
         next_loaded_ < last_) {
    const int64_t number = next_loaded_++;
    lock.unlock();
    std::packaged_task<Batch()> task([&] { return load_(number); });
    task();
    lock.lock();
    ready_.emplace(number, task.get_future());
    has_changed_.notify_all();
  }
}

}  // namespace spool::data
