#include <algorithm>
#include <cmath>
#include <spool/core/internal/check.hpp>
#include <spool/train/internal/progress_line.hpp>

namespace spool {
namespace {

std::string clock_time(double seconds) {
  const std::int64_t whole = std::llround(seconds);
  if (whole < 3600) return format_message("{}:{:02}", whole / 60, whole % 60);
  return format_message("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

// How many of `parts` equal parts are complete.
std::int64_t parts_done(const Progress& progress, std::int64_t parts) {
  return progress.done >= progress.total ? parts : progress.done * parts / progress.total;
}

std::string figures(const Progress& progress) {
  const double rate =
      static_cast<double>(progress.done - progress.resumed_at) / std::max(progress.seconds, 1e-9);
  const std::string time =
      progress.ended
          ? "took " + clock_time(progress.seconds)
          : clock_time(static_cast<double>(progress.total - progress.done) / rate) + " left";
  return format_message("{:3}%  loss {}  {:.{}f} samples/s  {}", parts_done(progress, 100),
                        short_number(progress.loss), rate, rate < 100 ? 1 : 0, time);
}

}  // namespace

std::string short_number(double value) {
  const bool is_ordinary = std::abs(value) >= 0.01 && std::abs(value) < 1000;
  return format_message(is_ordinary ? "{:.4f}" : "{:.2e}", value);
}

std::string progress_line(const Progress& progress) {
  return format_message("{} {}", progress.label, figures(progress));
}

std::string progress_bar_line(const Progress& progress, int columns) {
  // The figures get a fixed share, so that the bar keeps its length as they change.
  constexpr std::int64_t kFigureColumns = 52;
  const auto width =
      std::min<std::int64_t>(columns - std::ssize(progress.label) - kFigureColumns, 40);
  if (width < 5) return progress_line(progress).substr(0, columns);
  const std::string filled(parts_done(progress, width), '=');
  return format_message("{} [{:{}}] {}", progress.label, filled, width, figures(progress))
      .substr(0, columns);
}

}  // namespace spool
