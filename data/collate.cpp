#include <cstring>
#include <spool/core/internal/check.hpp>
#include <spool/data/collate.hpp>
#include <spool/ops/create.hpp>
#include <spool/ops/join.hpp>

namespace spool::data {
namespace {

// The inputs or the targets of `samples`; none if no sample has one.
std::vector<Tensor> parts_of(const std::vector<Sample>& samples, Tensor Sample::* part) {
  std::vector<Tensor> parts;
  parts.reserve(samples.size());
  for (const Sample& sample : samples) {
    if ((sample.*part).defined()) parts.push_back(sample.*part);
  }
  check(parts.empty() || parts.size() == samples.size(),
        "Dataset: only some samples of a batch have {}",
        part == &Sample::input ? "an input" : "a target");
  return parts;
}

Tensor stacked(const std::vector<Tensor>& parts) {
  if (parts.empty()) return {};
  for (const Tensor& part : parts) {
    check(part.shape() == parts[0].shape(),
          "Dataset: samples cannot share a batch, having shapes {} and {}; resize them, or pad "
          "them with the loader's option .collate = data::pad_sequences()",
          parts[0].shape(), part.shape());
  }
  const auto is_plain = [&](const Tensor& part) {
    return part.dtype() == parts[0].dtype() && part.is_contiguous() && !part.requires_grad();
  };
  if (parts[0].dtype() == DType::String || parts[0].numel() == 0 ||
      !std::ranges::all_of(parts, is_plain)) {
    return stack(parts);
  }
  // For small samples, stack() would spend far longer on each part than on its bytes.
  const Array out = Array::empty(parts[0].shape().inserted(0, std::ssize(parts)), parts[0].dtype());
  const int64_t bytes = parts[0].numel() * size_of(out.dtype());
  for (int64_t row = 0; row < out.size(0); ++row) {
    std::memcpy(out.data() + row * bytes, parts[row].array().data(), bytes);
  }
  return Tensor(out);
}

Tensor padded(std::vector<Tensor> parts, double value, bool pad_left) {
  int64_t longest = 0;
  for (const Tensor& part : parts) {
    check(part.dim() == parts[0].dim() &&
              (part.dim() == 0 || part.shape().erased(0) == parts[0].shape().erased(0)),
          "pad_sequences: shapes {} and {} differ in more than their length", parts[0].shape(),
          part.shape());
    if (part.dim() > 0) longest = std::max(longest, part.size(0));
  }
  for (Tensor& part : parts) {
    if (part.dim() == 0 || part.size(0) == longest) continue;
    const Tensor fill = full(part.shape().replaced(0, longest - part.size(0)), value, part.dtype());
    part = pad_left ? concat({fill, part}) : concat({part, fill});
  }
  return stacked(parts);
}

}  // namespace

Batch stack_samples(const std::vector<Sample>& samples) {
  check(!samples.empty(), "Dataset: a batch needs at least one sample");
  return {stacked(parts_of(samples, &Sample::input)), stacked(parts_of(samples, &Sample::target))};
}

Collate pad_sequences(const PadSequencesOptions& options) {
  const auto collate = [options](const std::vector<Sample>& samples) {
    return Batch{
        padded(parts_of(samples, &Sample::input), options.input_value, options.pad_left),
        padded(parts_of(samples, &Sample::target), options.target_value, options.pad_left)};
  };
  return {collate, ThreadSafe::Yes};
}

}  // namespace spool::data
