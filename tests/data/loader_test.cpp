#include <ranges>
#include <spool/data/data.hpp>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;
using data::DataLoader;
using data::TensorDataset;

static_assert(std::ranges::input_range<DataLoader>);

namespace {

using Batches = std::vector<std::vector<int64_t>>;

// Sample i is the input [i, -i] with the target i.
struct Counting : data::Dataset {
  explicit Counting(int64_t count) : count(count) {}
  int64_t size() const override { return count; }
  data::Sample get(int64_t index) const override {
    return {tensor({index, -index}), tensor({index}, {})};
  }
  int64_t count;
};

struct Ragged : data::Dataset {
  int64_t size() const override { return 2; }
  data::Sample get(int64_t index) const override { return {ones({index + 1})}; }
};

Batches run_epoch(DataLoader& loader) {
  Batches batches;
  for (const auto& [input, target] : loader) {
    CHECK(identical(input, stack({target, -target}, 1)));
    batches.push_back(target.to_vector<int64_t>());
  }
  return batches;
}

DataLoader shuffled(int64_t count, int64_t batch_size, std::uint64_t seed) {
  manual_seed(seed);
  return DataLoader(Counting(count), {.batch_size = batch_size, .shuffle = true});
}

}  // namespace

TEST_CASE("a loader batches in order, with or without the last partial batch") {
  DataLoader all(Counting(5), {.batch_size = 2});
  CHECK(all.size() == 3);
  CHECK(run_epoch(all) == Batches{{0, 1}, {2, 3}, {4}});
  CHECK(run_epoch(all) == Batches{{0, 1}, {2, 3}, {4}});
  CHECK(all.epoch() == 2);
  DataLoader whole(Counting(5), {.batch_size = 2, .drop_last = true});
  CHECK(run_epoch(whole) == Batches{{0, 1}, {2, 3}});
  DataLoader huge(Counting(2), {.batch_size = INT64_MAX});
  CHECK(run_epoch(huge) == Batches{{0, 1}});
  DataLoader none = shuffled(0, 2, 0);
  CHECK(run_epoch(none).empty());
}

TEST_CASE("each epoch is a new permutation, which the seed decides") {
  DataLoader loader = shuffled(50, 50, 1);
  const Batches first = run_epoch(loader);
  const Batches second = run_epoch(loader);
  CHECK(std::ranges::is_permutation(first[0], arange(50).to_vector<int64_t>()));
  CHECK(std::ranges::is_permutation(first[0], second[0]));
  CHECK(first != second);

  DataLoader same = shuffled(50, 50, 1);
  DataLoader other = shuffled(50, 50, 2);
  CHECK(run_epoch(same) == first);
  CHECK(run_epoch(other) != first);
  Generator generator(1);
  DataLoader own(Counting(50), {.batch_size = 50, .shuffle = true, .generator = &generator});
  CHECK(run_epoch(own) == first);
}

TEST_CASE("an epoch that is left early does not shorten the next") {
  DataLoader loader(Counting(4), {.batch_size = 2});
  check_values(loader.begin()->target, {0, 1});
  CHECK(run_epoch(loader) == Batches{{0, 1}, {2, 3}});
}

TEST_CASE("a loader resumed after any batch goes on as the unbroken one does") {
  DataLoader unbroken = shuffled(10, 4, 1);
  Batches expected;
  std::vector<StateDict> states{unbroken.state_dict()};
  while (unbroken.epoch() < 3) {
    for (const data::Batch& batch : unbroken) {
      expected.push_back(batch.target.to_vector<int64_t>());
      states.push_back(unbroken.state_dict());
    }
  }
  for (int64_t done = 0; done < std::ssize(states); ++done) {
    DataLoader resumed = shuffled(10, 4, 99);
    resumed.load_state_dict(states[done]);
    Batches batches(expected.begin(), expected.begin() + done);
    while (resumed.epoch() < 3) std::ranges::copy(run_epoch(resumed), std::back_inserter(batches));
    CHECK(batches == expected);
  }
}

TEST_CASE("a loader refuses a state that does not fit, and stays as it was") {
  DataLoader loader = shuffled(10, 4, 1);
  const auto check_refused = [&](const StateDict& state, std::string_view cause) {
    check_error([&] { loader.load_state_dict(state); }, {cause});
  };
  const auto changed = [](const char* name, int64_t value) {
    StateDict state = shuffled(10, 4, 2).state_dict();
    state[name] = full({}, value);
    return state;
  };
  check_refused(shuffled(11, 4, 2).state_dict(), "samples is 11 in the state, but 10 here");
  check_refused(shuffled(10, 5, 2).state_dict(), "batch_size is 5");
  check_refused(changed("batches_served", 4), "no batch 4");
  check_refused(changed("extra", 0), "'extra'");
  check_refused({}, "'samples'");
  DataLoader untouched = shuffled(10, 4, 1);
  CHECK(run_epoch(loader) == run_epoch(untouched));
}

TEST_CASE("a TensorDataset gathers the rows that get() gives, in any layout") {
  const std::vector<int64_t> indices{3, 0, 3};
  for (const Tensor& inputs : {randn({4, 2, 3}), transpose(randn({3, 2, 4})), ones({4, 0})}) {
    const TensorDataset set(inputs, arange(4));
    const data::Batch batch = set.get_batch(indices);
    CHECK(identical(batch.input, stack({inputs[3], inputs[0], inputs[3]})));
    check_values(batch.target, {3, 0, 3});
    CHECK(identical(set.get(2).input, inputs[2]));
  }
  CHECK_FALSE(TensorDataset(ones({4})).get_batch(indices).target.defined());
}

TEST_CASE("datasets and loaders explain bad input") {
  check_error([] { TensorDataset(ones({3, 2}), ones({4})); }, {"[3, 2]", "[4]"});
  check_error([] { TensorDataset(ones({})); }, {"no axis"});
  check_error([] { TensorDataset(ones({3})).get(3); }, {"index 3", "3 samples"});
  check_error([] { TensorDataset(ones({3})).get_batch(std::vector<int64_t>{-1}); }, {"index -1"});
  check_error([] { DataLoader(Counting(1), {.batch_size = 0}); }, {"batch size 0"});
  check_error([] { DataLoader(Ragged(), {.batch_size = 2}).begin(); }, {"[1] and [2]", "pad"});
}
