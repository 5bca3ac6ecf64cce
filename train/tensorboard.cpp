// The field numbers are those of TensorBoard's event.proto, summary.proto and histogram.proto.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <protozero/pbf_writer.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/core/internal/files.hpp>
#include <spool/data/image.hpp>
#include <spool/io/internal/atomic_file.hpp>
#include <spool/ops/ops.hpp>
#include <spool/train/internal/event_file.hpp>
#include <spool/train/tensorboard.hpp>

namespace spool {
namespace {

namespace fs = std::filesystem;
using enum detail::EventField;
using Message = protozero::pbf_writer;

enum ValueField { kTag = 1, kSimpleValue = 2, kImage = 4, kHistogram = 5 };
enum ImageField { kHeight = 1, kWidth, kChannels, kPng };
enum HistogramField { kMin = 1, kMax, kCount, kSum, kSumOfSquares, kBinLimits, kBinCounts };
constexpr int kSummaryValue = 1;
constexpr int kSessionStatus = 1;
constexpr int kSessionStart = 1;

double wall_time() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string event(int64_t step, FunctionRef<void(Message&)> fill) {
  std::string bytes;
  Message event(bytes);
  event.add_double(kWallTime, wall_time());
  event.add_int64(kStep, step);
  fill(event);
  return bytes;
}

std::string summary(std::string_view tag, int64_t step, FunctionRef<void(Message&)> fill) {
  return event(step, [&](Message& event) {
    Message summary(event, kSummary);
    Message value(summary, kSummaryValue);
    value.add_string(kTag, tag.data(), tag.size());
    fill(value);
  });
}

// The file is replaced rather than cut, so that a TensorBoard that has it open is not misled.
void purge(const fs::path& path, int64_t from_step) {
  std::ifstream old(path, std::ios::binary);
  check_system(old.is_open());
  io::AtomicFile kept(path);
  while (const std::optional<std::string> event = detail::read_record(old)) {
    if (detail::step_of(*event) >= from_step) continue;
    const std::string record = detail::as_record(*event);
    kept.sputn(record.data(), std::ssize(record));
  }
  check_system(!old.bad());
  kept.commit();
}

void write_histogram(Message& histogram, std::vector<double> values) {
  constexpr std::size_t kBins = 64;
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  histogram.add_double(kCount, values.size());
  if (values.empty()) return;

  const auto [low, high] = std::ranges::minmax(values);
  const double width = high / kBins - low / kBins;
  std::vector<double> counts(width > 0 ? kBins : 1);
  double sum = 0;
  double squares = 0;
  for (const double value : values) {
    const double bin = width > 0 ? (value - low) / width : 0;
    counts[static_cast<std::size_t>(std::min<double>(bin, kBins - 1))] += 1;
    sum += value;
    squares += value * value;
  }
  std::vector<double> limits(counts.size(), high);
  for (std::size_t i = 0; i + 1 < limits.size(); ++i) limits[i] = low + (i + 1) * width;

  histogram.add_double(kMin, low);
  histogram.add_double(kMax, high);
  histogram.add_double(kSum, sum);
  histogram.add_double(kSumOfSquares, squares);
  histogram.add_packed_double(kBinLimits, limits.begin(), limits.end());
  histogram.add_packed_double(kBinCounts, counts.begin(), counts.end());
}

}  // namespace

SummaryWriter::SummaryWriter(const fs::path& folder, const SummaryWriterOptions& options) {
  naming_file("cannot write to", folder, [&] {
    fs::create_directories(folder);
    std::vector<fs::path> earlier(fs::directory_iterator{folder}, {});
    std::erase_if(earlier, [](const fs::path& file) {
      const std::string name = file.filename().string();
      return !name.starts_with("events.out.tfevents.") || !name.contains(".spool.");
    });
    if (options.purge_step) {
      for (const fs::path& file : earlier) purge(file, *options.purge_step);
    }
    // TensorBoard reads a folder's files in the order of their names.
    path_ = folder / format_message("events.out.tfevents.{:010}.spool.{:04}",
                                    static_cast<int64_t>(wall_time()), earlier.size());
    file_ = {std::fopen(path_.c_str(), "wbxe"), std::fclose};
    check_system(file_ != nullptr);
  });
  write(event(0, [](Message& event) { event.add_string(kFileVersion, "brain.Event:2"); }));
  if (!options.purge_step) return;
  // This makes a running TensorBoard forget what it has already read of the purged steps.
  write(event(*options.purge_step, [](Message& event) {
    Message(event, kSessionLog).add_enum(kSessionStatus, kSessionStart);
  }));
}

void SummaryWriter::write(std::string_view event) {
  const std::string record = detail::as_record(event);
  naming_file("cannot write", path_, [&] {
    check_system(std::fwrite(record.data(), record.size(), 1, file_.get()) == 1 &&
                 std::fflush(file_.get()) == 0);
  });
}

void SummaryWriter::add_scalar(std::string_view tag, double value, int64_t step) {
  write(summary(tag, step, [&](Message& message) { message.add_float(kSimpleValue, value); }));
}

void SummaryWriter::add_histogram(std::string_view tag, const Tensor& values, int64_t step) {
  write(summary(tag, step, [&](Message& message) {
    Message histogram(message, kHistogram);
    write_histogram(histogram, values.to_vector<double>());
  }));
}

void SummaryWriter::add_image(std::string_view tag, const Tensor& image, int64_t step) {
  const std::string png = data::encode_png(
      is_floating(image.dtype()) ? cast(clamp(detach(image), 0, 1) * 255 + 0.5, DType::UInt8)
                                 : image);
  write(summary(tag, step, [&](Message& message) {
    Message picture(message, kImage);
    picture.add_int32(kHeight, image.size(1));
    picture.add_int32(kWidth, image.size(2));
    picture.add_int32(kChannels, image.size(0));
    picture.add_bytes(kPng, png);
  }));
}

}  // namespace spool
