#include <spool/core/internal/check.hpp>
#include <spool/data/internal/samples.hpp>
#include <utility>

namespace spool::data {
namespace {

thread_local std::span<Generator> row_generators;

// Batches that a sample is itself made of are no rows of the loader's.
struct InsideSample {
  LocalGenerator local;
  std::span<Generator> hidden = std::exchange(row_generators, {});
  ~InsideSample() { row_generators = hidden; }
};

}  // namespace

void check_index(std::string_view who, int64_t index, int64_t size) {
  check(index >= 0 && index < size, "{}: index {} is out of range for {} samples", who, index,
        size);
}

Sample sample_from_batch(const Dataset& dataset, int64_t index) {
  const auto [inputs, targets] = dataset.get_batch({&index, 1});
  return {inputs[0], targets.defined() ? targets[0] : Tensor()};
}

// Output number `key` of SplitMix64.
std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t key) {
  std::uint64_t bits = seed + (key + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

SampleStreams::SampleStreams(std::uint64_t seed, std::span<const int64_t> indices)
    : of_batch_(derive_seed(~seed, indices.front())) {
  of_rows_.reserve(indices.size());
  for (const int64_t index : indices) of_rows_.emplace_back(derive_seed(seed, index));
  outer_ = std::exchange(row_generators, of_rows_);
}

SampleStreams::~SampleStreams() { row_generators = outer_; }

std::vector<Sample> get_samples(const Dataset& dataset, std::span<const int64_t> indices) {
  const bool are_rows = row_generators.size() == indices.size();
  std::vector<Sample> samples;
  samples.reserve(indices.size());
  for (const int64_t index : indices) {
    Generator& generator = are_rows ? row_generators[samples.size()] : default_generator();
    const InsideSample inside{LocalGenerator(generator)};
    samples.push_back(dataset.get(index));
    check(samples.back().input.defined(), "Dataset: sample {} has no input", index);
  }
  return samples;
}

}  // namespace spool::data
