#include <limits>
#include <spool/core/internal/check.hpp>
#include <spool/data/internal/epoch_reader.hpp>
#include <spool/data/loader.hpp>
#include <spool/ops/create.hpp>
#include <spool/ops/random.hpp>

namespace spool::data {
namespace {

constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();
constexpr int kMaxAhead = 1024;

int64_t saved_number(const StateDict& state, std::string_view name) {
  const auto found = state.find(name);
  check(found != state.end() && found->second.defined() && found->second.dim() == 0 &&
            found->second.dtype() == DType::Int64,
        "DataLoader: the state has no int64 scalar '{}'", name);
  return found->second.item<int64_t>();
}

}  // namespace

DataLoader::DataLoader(std::shared_ptr<const Dataset> dataset, const DataLoaderOptions& options)
    : dataset_(std::move(dataset)), options_(options) {
  check(dataset_ != nullptr, "DataLoader: the dataset is null");
  check(options.batch_size > 0, "DataLoader: the batch size {} is not positive",
        options.batch_size);
  check(options.num_workers.value_or(0) >= 0 && options.num_workers.value_or(0) <= kMaxAhead,
        "DataLoader: num_workers must be between 0 and {}", kMaxAhead);
  check(options.prefetch_factor >= 1 && options.prefetch_factor <= kMaxAhead,
        "DataLoader: prefetch_factor must be between 1 and {}", kMaxAhead);
  samples_ = dataset_->size();
  check(samples_ >= 0, "DataLoader: the dataset's size {} is negative", samples_);
  if (options.shuffle || has_sample_streams(*dataset_, options)) {
    seed_ = randint(0, kLargest, {}, {.generator = options.generator}).item<int64_t>();
  }
}

int64_t DataLoader::size() const {
  const bool has_partial_batch = !options_.drop_last && samples_ % options_.batch_size != 0;
  return samples_ / options_.batch_size + (has_partial_batch ? 1 : 0);
}

void DataLoader::set_shard(int rank, int ranks) {
  check(rank >= 0 && rank < ranks, "DataLoader: there is no rank {} among {}", rank, ranks);
  rank_ = rank;
  ranks_ = ranks;
  reader_.reset();
}

int64_t DataLoader::global_batch_size() const {
  if (served_ == 0) return 0;
  return std::min(options_.batch_size, samples_ - (served_ - 1) * options_.batch_size);
}

DataLoader::Iterator DataLoader::begin() {
  if (served_ > 0 && !resuming_) start_epoch(epoch_ + 1);
  resuming_ = false;
  return Iterator(this);
}

void DataLoader::start_epoch(int64_t epoch) {
  epoch_ = epoch;
  served_ = 0;
  reader_.reset();
}

Batch DataLoader::next() {
  if (served_ == size()) {
    start_epoch(epoch_ + 1);
    return {};
  }
  if (reader_.use_count() != 1) {  // A copy of a loader must not take the other's batches.
    const EpochPlan plan{
        static_cast<std::uint64_t>(seed_), epoch_, samples_, size(), rank_, ranks_};
    reader_ = std::make_shared<EpochReader>(dataset_, options_, plan);
  }
  Batch batch = reader_->read(served_);
  ++served_;
  return batch;
}

StateDict DataLoader::state_dict() const {
  const auto number = [](int64_t value) { return tensor({value}, {}); };
  return {{"seed", number(seed_)},
          {"epoch", number(epoch_)},
          {"batches_served", number(served_)},
          {"samples", number(samples_)},
          {"batch_size", number(options_.batch_size)},
          {"shuffle", number(options_.shuffle ? 1 : 0)},
          {"drop_last", number(options_.drop_last ? 1 : 0)}};
}

void DataLoader::load_state_dict(const StateDict& state) {
  const StateDict own = state_dict();
  for (const auto& [name, value] : state) {
    check(own.contains(name), "DataLoader: the state has an unexpected '{}'", name);
  }
  for (const char* setting : {"samples", "batch_size", "shuffle", "drop_last"}) {
    const int64_t saved = saved_number(state, setting);
    const int64_t here = saved_number(own, setting);
    check(saved == here, "DataLoader: {} is {} in the state, but {} here", setting, saved, here);
  }
  const int64_t seed = saved_number(state, "seed");
  const int64_t epoch = saved_number(state, "epoch");
  const int64_t served = saved_number(state, "batches_served");
  check(epoch >= 0 && epoch < kLargest / 2 && served >= 0 && served <= size(),
        "DataLoader: there is no batch {} of epoch {}; an epoch has {}", served, epoch, size());

  start_epoch(epoch);
  seed_ = seed;
  served_ = served;
  resuming_ = true;
}

}  // namespace spool::data
