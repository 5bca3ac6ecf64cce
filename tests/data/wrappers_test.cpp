#include <spool/data/data.hpp>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;
using data::AnyDataset;
using data::TensorDataset;

namespace {

using Numbers = std::vector<int64_t>;

TensorDataset counting(int64_t count) {
  return TensorDataset(arange(count), arange(count) % 2, {"even", "odd"});
}

Numbers inputs_of(const AnyDataset& set) {
  Numbers inputs;
  for (const data::Batch& batch : data::DataLoader(set, {.batch_size = 3})) {
    for (const int64_t input : batch.input.to_vector<int64_t>()) {
      CHECK(set.get(std::ssize(inputs)).input.item<int64_t>() == input);
      inputs.push_back(input);
    }
  }
  return inputs;
}

// Sample i is i + 1 ones, with as many targets.
struct Ragged : data::Dataset {
  int64_t size() const override { return 3; }
  data::Sample get(int64_t index) const override {
    return {ones({index + 1, 1}), arange(index + 1)};
  }
};

}  // namespace

TEST_CASE("wrappers choose, join and change samples, and keep the class names") {
  const AnyDataset chosen = data::subset(counting(6), {5, 0, 5, 2});
  CHECK(inputs_of(chosen) == Numbers{5, 0, 5, 2});
  const AnyDataset joined = data::chain({counting(2), counting(0), chosen});
  CHECK(inputs_of(joined) == Numbers{0, 1, 5, 0, 5, 2});
  const AnyDataset doubled = data::map(joined, [](const Tensor& x) { return x * 2; });
  CHECK(inputs_of(doubled) == Numbers{0, 2, 10, 0, 10, 4});
  const AnyDataset swapped =
      data::map(chosen, [](const data::Sample& s) { return data::Sample{s.target, s.input}; });
  CHECK(inputs_of(swapped) == Numbers{1, 0, 1, 0});

  const AnyDataset batches = data::batch(doubled, 4);
  CHECK(batches.size() == 2);
  check_values(batches.get(1).input, {10, 4});
  CHECK(batches.class_names() == std::vector<std::string>{"even", "odd"});
  CHECK(joined.is_thread_safe());
  CHECK_FALSE(batches.is_thread_safe());
}

TEST_CASE("shuffling and splitting use each sample once") {
  const Numbers all = inputs_of(counting(23));
  const Numbers shuffled = inputs_of(data::shuffle(counting(23)));
  CHECK((shuffled != all && std::ranges::is_permutation(shuffled, all)));
  const auto sizes_of = [&](const std::vector<double>& lengths) {
    const std::vector<AnyDataset> parts = data::random_split(counting(23), lengths);
    CHECK(std::ranges::is_permutation(inputs_of(data::chain(parts)), all));
    Numbers sizes;
    for (const AnyDataset& part : parts) sizes.push_back(part.size());
    return sizes;
  };
  CHECK(sizes_of({0.7, 0.2, 0.1}) == Numbers{17, 4, 2});
  CHECK(sizes_of({0, 0.5, 0.5}) == Numbers{0, 12, 11});
  CHECK(sizes_of({20, 3}) == Numbers{20, 3});
}

TEST_CASE("sequences are padded, their targets with what the loss ignores") {
  const auto first_batch = [](const data::Collate& collate) {
    return *data::DataLoader(Ragged(), {.batch_size = 3, .collate = collate}).begin();
  };
  const data::Batch right = first_batch(data::pad_sequences());
  CHECK(right.input.shape() == Shape{3, 3, 1});
  check_values(right.input, {1, 0, 0, 1, 1, 0, 1, 1, 1});
  check_values(right.target, {0, -100, -100, 0, 1, -100, 0, 1, 2});
  check_values(first_batch(data::pad_sequences({.input_value = 7, .pad_left = true})).input,
               {7, 7, 1, 7, 1, 1, 1, 1, 1});
  check_values(data::pad_sequences()({{ones({1}), full({}, 4)}, {ones({2}), full({}, 5)}}).target,
               {4, 5});
  const auto longest = [](const std::vector<data::Sample>& samples) { return samples.back(); };
  check_values(first_batch(longest).target, {0, 1, 2});
}

TEST_CASE("wrappers explain bad input") {
  check_error([] { data::subset(counting(3), {3}); }, {"index 3", "3 samples"});
  check_error([] { data::random_split(counting(3), {0.5, 0.6}); }, {"add up to 1.1"});
  check_error([] { data::random_split(counting(3), {-1, 4}); }, {"random_split"});
  check_error([] { data::batch(counting(3), 0); }, {"batch size 0"});
  check_error([] { data::chain({counting(1), TensorDataset(ones({1}), {}, {"odd"})}); },
              {"different classes"});
  check_error([] { data::pad_sequences()({{ones({1, 2})}, {ones({1, 3})}}); },
              {"[1, 2] and [1, 3]"});
}
