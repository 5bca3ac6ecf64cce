#include <algorithm>
#include <spool/core/generator.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/io/internal/checksum.hpp>
#include <spool/ops/create.hpp>
#include <spool/train/internal/fingerprint.hpp>

namespace spool::detail {
namespace {

constexpr int64_t kFewSamples = 64;
constexpr int64_t kManySamples = 20'000;
constexpr int64_t kManyElements = 4'000'000;

std::uint32_t extended(std::uint32_t checksum, const data::Sample& sample) {
  for (const Tensor& part : {sample.input, sample.target}) {
    if (!part.defined() || part.numel() == 0 || part.dtype() == DType::String) continue;
    const Tensor dense = contiguous(detach(part));
    checksum = io::extended(checksum, dense.array().data(), part.numel() * size_of(part.dtype()));
  }
  return checksum;
}

std::uint32_t checksum_of_some(const data::Dataset& dataset, int64_t count) {
  manual_seed(0);  // Random transforms thus draw the same numbers each time.
  count = std::min(count, dataset.size());
  std::uint32_t checksum = 0;
  for (int64_t i = 0; i < count; ++i) {
    checksum = extended(checksum, dataset.get(i * dataset.size() / count));
  }
  return checksum;
}

std::optional<std::uint32_t> checksum_of(const data::Dataset& dataset) {
  if (const auto* tensors = dynamic_cast<const data::TensorDataset*>(&dataset)) {
    return extended(0, {tensors->inputs(), tensors->targets()});
  }
  // A dataset with a source of randomness of its own has no checksum to be known by.
  const std::uint32_t few = checksum_of_some(dataset, kFewSamples);
  if (checksum_of_some(dataset, kFewSamples) != few) return {};
  const int64_t count = kManyElements / (dataset.get(0).input.numel() + 1);
  return checksum_of_some(dataset, std::clamp(count, kFewSamples, kManySamples));
}

}  // namespace

std::string fingerprint(const data::Dataset& dataset) {
  const Generator before = default_generator();
  const std::optional<std::uint32_t> checksum = checksum_of(dataset);
  default_generator() = before;
  return format_message(checksum ? "{} samples with checksum {:08x}" : "{} samples", dataset.size(),
                        checksum.value_or(0));
}

}  // namespace spool::detail
