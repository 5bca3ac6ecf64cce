#include <atomic>
#include <set>
#include <spool/core/threads.hpp>
#include <spool/data/data.hpp>
#include <spool/ops/ops.hpp>
#include <thread>

#include "support/checks.hpp"
#include "support/files.hpp"

using namespace spool;
using namespace spool::test;
using data::DataLoader;
using data::DataLoaderOptions;

namespace {

// Sample i is three random numbers, with the target i.
struct Noise : data::Dataset {
  explicit Noise(
      bool is_safe = true, std::function<void(int64_t)> on_get = [](int64_t) {})
      : is_safe(is_safe), on_get(std::move(on_get)) {}
  int64_t size() const override { return 22; }
  data::Sample get(int64_t index) const override {
    on_get(index);
    return {rand({3}), full({}, index)};
  }
  bool is_thread_safe() const override { return is_safe; }

  bool is_safe;
  std::function<void(int64_t)> on_get;
};

std::vector<Tensor> run_epochs(DataLoader& loader, int64_t epochs = 2) {
  std::vector<Tensor> inputs;
  while (loader.epoch() < epochs) {
    for (const data::Batch& batch : loader) inputs.push_back(batch.input);
  }
  return inputs;
}

template <class D>
DataLoader seeded(const D& dataset, DataLoaderOptions options = {}) {
  manual_seed(7);
  options.batch_size = 5;
  options.shuffle = true;
  return DataLoader(dataset, options);
}

Tensor all_of(DataLoader loader) { return concat(run_epochs(loader)); }

}  // namespace

TEST_CASE("random samples are the same with any prefetching, and leave the generator alone") {
  const Tensor expected = all_of(seeded(Noise(), {.num_workers = 0}));
  const std::vector<float> values = expected.to_vector<float>();
  CHECK(std::set(values.begin(), values.end()).size() == values.size());
  for (const int workers : {1, 2, 5}) {
    for (const int factor : {1, 4}) {
      DataLoader loader = seeded(Noise(), {.num_workers = workers, .prefetch_factor = factor});
      const std::uint64_t before = default_generator().state().index;
      CHECK(identical(concat(run_epochs(loader)), expected));
      CHECK(default_generator().state().index == before);
    }
  }
}

TEST_CASE("a sample's draws follow from its index, even one that repeats another") {
  const data::AnyDataset twice = data::subset(Noise(), {3, 3});
  manual_seed(1);
  const Tensor together = DataLoader(twice, {.batch_size = 2}).begin()->input;
  manual_seed(1);
  DataLoader apart(twice);
  CHECK(identical(concat(run_epochs(apart, 1)), together));
  CHECK_FALSE(identical(together[0], together[1]));
}

TEST_CASE("a resumed or copied loader goes on with the same random samples") {
  for (const bool is_safe : {true, false}) {
    const data::AnyDataset set =
        data::map(Noise(is_safe), [](const Tensor& x) { return x + rand({3}); });
    const Tensor expected = all_of(seeded(set));
    DataLoader first = seeded(set, {.num_workers = 2});
    auto position = ++first.begin();
    DataLoader resumed = seeded(set);
    manual_seed(99);
    resumed.load_state_dict(first.state_dict());
    CHECK(identical(all_of(resumed), slice(expected, 0, 10)));
    CHECK(identical(all_of(first), slice(expected, 0, 22)));
    CHECK(identical((++position)->input, slice(expected, 0, 10, 15)));
  }
}

TEST_CASE("a dataset that says nothing of threads is served as a plain loop would") {
  const std::thread::id caller = std::this_thread::get_id();
  int64_t fetched = 0;
  const Noise set(false, [&](int64_t) {
    CHECK(std::this_thread::get_id() == caller);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    ++fetched;
  });
  manual_seed(3);
  std::vector<Tensor> inputs;
  for (const data::Batch& batch : DataLoader(set)) {
    inputs.push_back(batch.input[0]);
    CHECK(fetched == std::ssize(inputs));
  }
  manual_seed(3);
  for (const Tensor& input : inputs) CHECK(identical(input, rand({3})));
}

TEST_CASE("slow loading moves to the background, where kernels start no threads") {
  const std::thread::id caller = std::this_thread::get_id();
  const auto threads = [] {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"));
  };
  std::atomic<int> in_background = 0;
  std::atomic<int64_t> most_threads = 0;
  const Noise set(true, [&](int64_t) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    if (std::this_thread::get_id() == caller) return;
    exp(ones({1 << 18}));
    most_threads = threads();
    ++in_background;
  });
  with_threads(2, [&] {
    exp(ones({1 << 18}));
    const int64_t before = threads();
    all_of(seeded(set));
    CHECK(in_background > 20);
    CHECK(most_threads <= before + 2);
  });
}

TEST_CASE("a worker's exception reaches the caller at its batch, which can be tried again") {
  std::atomic<bool> is_broken = true;
  const Noise set(true, [&](int64_t index) {
    if (index == 12 && is_broken) throw std::out_of_range("twelve");
  });
  DataLoader loader(set, {.batch_size = 5, .num_workers = 3});
  auto position = ++loader.begin();
  check_values(position->target, {5, 6, 7, 8, 9});
  CHECK_THROWS_AS(++position, std::out_of_range);
  is_broken = false;
  check_values((++position)->target, {10, 11, 12, 13, 14});
}

TEST_CASE("the ranks' shares make up each batch, whatever makes it") {
  const auto centre = [](const Tensor& x) { return x - mean(x) + rand({}); };
  const auto check_shares = [](const auto& set, const DataLoaderOptions& options) {
    DataLoader whole = seeded(set, options);
    const std::vector<Tensor> expected = run_epochs(whole);
    for (const int ranks : {2, 3, 7}) {
      std::vector<std::vector<Tensor>> shares(expected.size());
      for (int rank = 0; rank < ranks; ++rank) {
        DataLoader loader = seeded(set, options);
        loader.set_shard(rank, ranks);
        std::size_t step = 0;
        while (loader.epoch() < 2) {
          for (const auto& [input, target] : loader) {
            const int64_t rows = expected.at(step).size(0);
            CHECK(loader.global_batch_size() == rows);
            CHECK(Dims{rows / ranks, rows / ranks + 1}.contains(input.size(0)));
            CHECK(target.shape() == Shape{input.size(0)});
            shares[step++].push_back(input);
          }
        }
        CHECK(step == expected.size());
        for (const auto& [name, value] : whole.state_dict()) {
          CHECK(identical(loader.state_dict().at(name), value));
        }
      }
      for (std::size_t i = 0; i < shares.size(); ++i)
        CHECK(identical(concat(shares[i]), expected[i]));
    }
  };
  check_shares(data::TensorDataset(randn({22, 3}), arange(22)), {});
  check_shares(Noise(), {.num_workers = 2});
  check_shares(Noise(false), {});
  check_shares(Noise(), {.num_workers = 1, .transform = centre});
}

TEST_CASE("a rank fetches only its own share of a thread-safe dataset") {
  std::atomic<int> fetched = 0;
  DataLoader loader(Noise(true, [&](int64_t) { ++fetched; }), {.batch_size = 4});
  loader.set_shard(1, 2);
  run_epochs(loader, 1);
  CHECK(fetched == 11);
}

TEST_CASE("shards and workers explain bad input") {
  check_error([] { DataLoader(Noise()).set_shard(2, 2); }, {"no rank 2 among 2"});
  check_error([] { DataLoader(Noise(), {.num_workers = -1}); }, {"num_workers"});
  check_error([] { DataLoader(Noise(), {.prefetch_factor = 0}); }, {"prefetch_factor"});
  DataLoader time_major =
      seeded(Noise(), {.transform = [](const Tensor& x) { return transpose(x); }});
  time_major.set_shard(0, 2);
  check_error([&] { time_major.begin(); }, {"[3, 5]", "sharded"});
}
