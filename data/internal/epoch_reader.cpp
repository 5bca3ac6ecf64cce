#include <spool/autograd/grad_mode.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/core/threads.hpp>
#include <spool/data/internal/epoch_reader.hpp>
#include <spool/data/internal/samples.hpp>
#include <spool/ops/create.hpp>
#include <spool/ops/random.hpp>
#include <spool/ops/view.hpp>
#include <typeinfo>

namespace spool::data {
namespace {

using namespace std::chrono_literals;

// A batch that loads faster than this costs less than waking a thread in the midst of a kernel.
constexpr auto kHandOver = 250us;
constexpr auto kWorthThreads = 5ms;
constexpr int kMostWorkers = 8;

Tensor rows_of(const Tensor& part, int64_t rows, int64_t first, int64_t last) {
  if (!part.defined()) return {};
  check(part.dim() > 0 && part.size(0) == rows,
        "DataLoader: a batch of {} samples has the shape {}, so it cannot be sharded by rows", rows,
        part.shape());
  return slice(part, 0, first, last);
}

}  // namespace

bool has_sample_streams(const Dataset& dataset, const DataLoaderOptions& options) {
  if (options.collate || options.transform) return true;
  if (typeid(dataset) == typeid(TensorDataset)) return false;  // It draws nothing.
  return options.num_workers.has_value() || typeid(dataset) == typeid(AnyDataset) ||
         dataset.is_thread_safe();
}

EpochReader::EpochReader(std::shared_ptr<const Dataset> dataset, DataLoaderOptions options,
                         const EpochPlan& plan)
    : dataset_(std::move(dataset)),
      options_(std::move(options)),
      plan_(plan),
      has_streams_(has_sample_streams(*dataset_, options_)),
      is_thread_safe_(options_.num_workers > 0 ||
                      (dataset_->is_thread_safe() && options_.collate.is_thread_safe() &&
                       options_.transform.is_thread_safe())) {
  // The order follows from the seed and the epoch alone, so it need not be saved.
  Generator generator;
  generator.set_state({plan.seed, static_cast<std::uint64_t>(plan.epoch)});
  const Tensor order =
      options_.shuffle ? randperm(plan.samples, {.generator = &generator}) : arange(plan.samples);
  order_ = order.to_vector<int64_t>();
}

Batch EpochReader::read(int64_t number) {
  if (const int workers = prefetcher_ ? 0 : workers_wanted(); workers > 0) {
    prefetcher_.emplace([this](int64_t ahead) { return load_share(ahead); }, number, plan_.batches,
                        workers, workers * options_.prefetch_factor);
  }
  if (prefetcher_) {
    try {
      return prefetcher_->take();
    } catch (...) {
      prefetcher_.reset();  // The batch was not served, so the next call asks for it again.
      throw;
    }
  }
  const auto start = std::chrono::steady_clock::now();
  Batch batch = load_share(number);
  lost_ = std::max<std::chrono::nanoseconds>(
      0ns, lost_ + (std::chrono::steady_clock::now() - start) - kHandOver);
  return batch;
}

int EpochReader::workers_wanted() const {
  if (options_.num_workers) return *options_.num_workers;
  const bool pays = is_thread_safe_ && has_streams_ && lost_ > kWorthThreads;
  return pays ? std::min(get_num_threads(), kMostWorkers) : 0;
}

Batch EpochReader::load_share(int64_t number) const {
  const int64_t start = number * options_.batch_size;
  const int64_t rows = std::min(options_.batch_size, plan_.samples - start);
  std::span<const int64_t> indices = std::span(order_).subspan(start, rows);
  if (plan_.ranks == 1) return load(indices);

  const auto boundary = [&](int64_t rank) {
    return rank * (rows / plan_.ranks) + std::min(rank, rows % plan_.ranks);
  };
  const int64_t first = boundary(plan_.rank);
  const int64_t last = boundary(plan_.rank + 1);
  // Where a row may depend on the others, or on what was fetched before, each rank loads them all.
  if (is_thread_safe_ && !options_.collate && !options_.transform) {
    if (first < last) return load(indices.subspan(first, last - first));
    indices = indices.first(1);  // It gives the empty share its shape.
  }
  const Batch whole = load(indices);
  return {rows_of(whole.input, std::ssize(indices), first, last),
          rows_of(whole.target, std::ssize(indices), first, last)};
}

Batch EpochReader::load(std::span<const int64_t> indices) const {
  std::optional<SampleStreams> streams;
  if (has_streams_) streams.emplace(derive_seed(plan_.seed, plan_.epoch), indices);
  // Recording is per thread, so it must not matter which thread this is.
  const GradMode recording(is_grad_enabled() && !is_thread_safe_);
  const Batch batch =
      options_.transform(options_.collate ? options_.collate(get_samples(*dataset_, indices))
                                          : dataset_->get_batch(indices));
  check(batch.input.defined(), "DataLoader: get_batch(), collate or transform returned no input");
  return batch;
}

}  // namespace spool::data
