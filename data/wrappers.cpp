#include <cmath>
#include <numeric>
#include <spool/core/internal/check.hpp>
#include <spool/core/threads.hpp>
#include <spool/data/internal/samples.hpp>
#include <spool/data/loader.hpp>
#include <spool/data/wrappers.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/ops/random.hpp>

namespace spool::data {
namespace {

struct Wrapper : Dataset {
  explicit Wrapper(AnyDataset inner) : inner(std::move(inner)) {}
  std::vector<std::string> class_names() const override { return inner.class_names(); }

  AnyDataset inner;
};

struct Subset final : Wrapper {
  Subset(AnyDataset inner, std::vector<int64_t> chosen)
      : Wrapper(std::move(inner)), chosen(std::move(chosen)) {}
  int64_t size() const override { return std::ssize(chosen); }
  Sample get(int64_t index) const override { return inner.get(inner_index(index)); }
  Batch get_batch(std::span<const int64_t> indices) const override {
    std::vector<int64_t> inner_indices(indices.begin(), indices.end());
    for (int64_t& index : inner_indices) index = inner_index(index);
    return inner.get_batch(inner_indices);
  }
  bool is_thread_safe() const override { return inner.is_thread_safe(); }

  int64_t inner_index(int64_t index) const {
    check_index("subset", index, size());
    return chosen[index];
  }

  std::vector<int64_t> chosen;
};

struct Mapped final : Wrapper {
  Mapped(AnyDataset inner, Transform transform)
      : Wrapper(std::move(inner)), transform(std::move(transform)) {}
  int64_t size() const override { return inner.size(); }
  Sample get(int64_t index) const override { return transform(inner.get(index)); }
  bool is_thread_safe() const override {
    return inner.is_thread_safe() && transform.is_thread_safe();
  }

  Transform transform;
};

struct Batched final : Wrapper {
  Batched(AnyDataset inner, int64_t batch_size, Collate collate)
      : Wrapper(std::move(inner)), batch_size(batch_size), collate(std::move(collate)) {}
  int64_t size() const override {
    return inner.size() / batch_size + (inner.size() % batch_size != 0 ? 1 : 0);
  }
  Sample get(int64_t index) const override {
    check_index("batch", index, size());
    std::vector<int64_t> indices(std::min(batch_size, inner.size() - index * batch_size));
    std::ranges::iota(indices, index * batch_size);
    return collate ? collate(get_samples(inner, indices)) : inner.get_batch(indices);
  }
  bool is_thread_safe() const override {
    return inner.is_thread_safe() && collate.is_thread_safe();
  }

  int64_t batch_size;
  Collate collate;
};

struct Chain final : Dataset {
  explicit Chain(std::vector<AnyDataset> datasets) : parts(std::move(datasets)) {
    for (const AnyDataset& part : parts) {
      starts.push_back(starts.back() + part.size());
      const std::vector<std::string> own = part.class_names();
      check(names.empty() || own.empty() || own == names,
            "chain: the datasets have different classes, so their targets would be confused");
      if (names.empty()) names = own;
    }
  }
  int64_t size() const override { return starts.back(); }
  Sample get(int64_t index) const override {
    check_index("chain", index, size());
    const int64_t part = std::ranges::upper_bound(starts, index) - starts.begin() - 1;
    return parts[part].get(index - starts[part]);
  }
  std::vector<std::string> class_names() const override { return names; }
  bool is_thread_safe() const override {
    return std::ranges::all_of(parts, &AnyDataset::is_thread_safe);
  }

  std::vector<AnyDataset> parts;
  std::vector<int64_t> starts{0};
  std::vector<std::string> names;
};

std::vector<int64_t> random_order(const Dataset& dataset, Generator* generator) {
  return randperm(dataset.size(), {.generator = generator}).to_vector<int64_t>();
}

// Fractions are rounded down, and what is left over is dealt out from the first part on.
std::vector<int64_t> counts_of(const std::vector<double>& lengths, int64_t samples) {
  const double total = std::accumulate(lengths.begin(), lengths.end(), 0.0);
  const bool are_fractions = std::abs(total - 1) < 1e-6;
  std::vector<int64_t> counts;
  for (const double length : lengths) {
    check(length >= 0 && (are_fractions || (total == samples && length == std::floor(length))),
          "random_split: the lengths must be fractions that add up to 1, or counts that add up to "
          "{}, but they add up to {}",
          samples, total);
    counts.push_back(
        static_cast<int64_t>(are_fractions ? length / total * samples + 1e-6 : length));
  }
  check(!counts.empty(), "random_split: there are no lengths");
  int64_t left = samples - std::accumulate(counts.begin(), counts.end(), int64_t{0});
  for (std::size_t part = 0; left > 0; part = (part + 1) % counts.size()) {
    if (lengths[part] == 0) continue;
    ++counts[part];
    --left;
  }
  return counts;
}

// Copies `rows` into `all` from row `first` on, and makes `all` if it is the first.
void store_rows(Tensor& all, int64_t samples, const Tensor& rows, int64_t first) {
  if (first == 0 && rows.defined()) {
    all = Tensor(Array::empty(rows.shape().replaced(0, samples), rows.dtype()));
  }
  check(rows.defined() == all.defined(), "cache: only some samples have a target");
  if (!rows.defined()) return;
  check(rows.dtype() == all.dtype() && rows.shape().erased(0) == all.shape().erased(0),
        "cache: samples {} {} and {} {} cannot share a tensor", all.dtype(), all.shape().erased(0),
        rows.dtype(), rows.shape().erased(0));
  kernels::copy(all.array().sliced(0, first, rows.size(0)), rows.array());
}

}  // namespace

AnyDataset subset(AnyDataset dataset, std::vector<int64_t> indices) {
  const int64_t size = dataset.size();
  for (const int64_t index : indices) check_index("subset", index, size);
  return Subset(std::move(dataset), std::move(indices));
}

AnyDataset shuffle(const AnyDataset& dataset, Generator* generator) {
  return Subset(dataset, random_order(dataset, generator));
}

std::vector<AnyDataset> random_split(const AnyDataset& dataset, const std::vector<double>& lengths,
                                     Generator* generator) {
  const std::vector<int64_t> counts = counts_of(lengths, dataset.size());
  const std::vector<int64_t> order = random_order(dataset, generator);
  std::vector<AnyDataset> parts;
  auto first = order.begin();
  for (const int64_t count : counts) {
    parts.emplace_back(Subset(dataset, {first, first + count}));
    first += count;
  }
  return parts;
}

AnyDataset chain(std::vector<AnyDataset> datasets) { return Chain(std::move(datasets)); }

AnyDataset map(AnyDataset dataset, Transform transform) {
  return Mapped(std::move(dataset), std::move(transform));
}

AnyDataset batch(AnyDataset dataset, int64_t batch_size, Collate collate) {
  check(batch_size > 0, "batch: the batch size {} is not positive", batch_size);
  return Batched(std::move(dataset), batch_size, std::move(collate));
}

TensorDataset cache(const AnyDataset& dataset) {
  check(dataset.size() > 0, "cache: the dataset is empty");
  const Collate stacking(stack_samples, ThreadSafe::Yes);
  Batch all;
  int64_t done = 0;
  const int workers = dataset.is_thread_safe() ? get_num_threads() : 0;
  DataLoader loader(dataset, {.batch_size = 16, .num_workers = workers, .collate = stacking});
  for (const auto& [input, target] : loader) {
    store_rows(all.input, dataset.size(), input, done);
    store_rows(all.target, dataset.size(), target, done);
    done += input.size(0);
  }
  return TensorDataset(all.input, all.target, dataset.class_names());
}

}  // namespace spool::data
