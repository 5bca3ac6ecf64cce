#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <limits>
#include <spool/core/internal/log.hpp>
#include <spool/train/distributed.hpp>
#include <spool/train/internal/progress_line.hpp>
#include <spool/train/progress.hpp>

namespace spool {
namespace {

bool can_redraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

int terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressBar::ProgressBar(std::string label, std::int64_t total)
    : label_(std::move(label)), total_(total), on_terminal_(can_redraw()) {
  check(total >= 0, "ProgressBar: the total {} is negative", total);
}

ProgressBar::~ProgressBar() {
  if (!finished_ && done_ > resumed_at_) show(true);
}

void ProgressBar::resume_at(std::int64_t samples, double loss) {
  check(samples >= 0, "ProgressBar: cannot resume after {} samples", samples);
  done_ = resumed_at_ = samples;
  loss_sum_ = samples > 0 ? loss * static_cast<double>(samples) : 0;
}

void ProgressBar::update(std::int64_t samples, double loss) {
  check(samples >= 0, "ProgressBar: a batch cannot have {} samples", samples);
  if (samples == 0) return;
  done_ += samples;
  loss_sum_ += loss * static_cast<double>(samples);
  if (!finished_ && (done_ >= total_ || is_due())) show(done_ >= total_);
}

double ProgressBar::mean_loss() const {
  return done_ > 0 ? loss_sum_ / static_cast<double>(done_)
                   : std::numeric_limits<double>::quiet_NaN();
}

double ProgressBar::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

bool ProgressBar::is_due() const {
  const double waited = seconds() - shown_seconds_;
  if (on_terminal_) return waited >= 0.1 || shown_done_ == 0;
  // A log should stay short, yet show that a slow run is alive.
  return waited >= 30 || (waited >= 1 && done_ - shown_done_ >= total_ / 5);
}

void ProgressBar::show(bool last) {
  shown_done_ = done_;
  shown_seconds_ = seconds();
  finished_ = last;
  if (distributed::rank() != 0) return;
  const Progress progress{label_, done_, total_, mean_loss(), shown_seconds_, last, resumed_at_};
  if (!on_terminal_) {
    log_message(LogLevel::Info, "{}", progress_line(progress));
  } else if (is_logged(LogLevel::Info)) {
    // Writing in the last column would wrap the line on some terminals.
    const std::string line = progress_bar_line(progress, terminal_columns() - 1);
    // NOLINTNEXTLINE(modernize-use-std-print): a closed terminal must not end the run by a throw.
    std::fprintf(stderr, "\r%s\x1b[K%s", line.c_str(), last ? "\n" : "");
  }
}

}  // namespace spool
