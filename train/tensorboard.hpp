#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <spool/autograd/tensor.hpp>
#include <string_view>

namespace spool {

/// Options of SummaryWriter.
struct SummaryWriterOptions {
  /// For a run that resumes: what Spool wrote to the folder at this step or later is removed.
  std::optional<int64_t> purge_step = {};
};

/// Writes a file of events for TensorBoard. Each is in the file when its call returns.
class SummaryWriter {
 public:
  /// Starts a new file in `folder`, which is created if need be.
  explicit SummaryWriter(const std::filesystem::path& folder,
                         const SummaryWriterOptions& options = {});

  /// Adds a point to the curve `tag`.
  void add_scalar(std::string_view tag, double value, int64_t step);
  /// Counts the finite elements of `values` in 64 equal bins.
  void add_histogram(std::string_view tag, const Tensor& values, int64_t step);
  /// `image` is [C, H, W] with 1, 3 or 4 channels: uint8, or floating-point between 0 and 1.
  void add_image(std::string_view tag, const Tensor& image, int64_t step);

 private:
  void write(std::string_view event);

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, nullptr};
};

}  // namespace spool
