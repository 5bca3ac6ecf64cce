#include <cmath>
#include <set>
#include <spool/core/internal/log.hpp>
#include <spool/train/internal/outputs.hpp>
#include <spool/train/internal/progress_line.hpp>
#include <spool/train/internal/run.hpp>
#include <spool/train/progress.hpp>

namespace spool::detail {
namespace {

int64_t samples_per_epoch(const data::DataLoader& loader) {
  const auto batch_size = loader.state_dict().at("batch_size").item<int64_t>();
  return std::min(loader.dataset().size(), loader.size() * batch_size);
}

// The bar has shown some of these, and the others are for the files.
const std::set<std::string_view> kLeftOut = {"epoch", "step",          "seconds",   "lr",
                                             "loss",  "val_precision", "val_recall"};

class ConsoleOutput final : public Output {
 public:
  using Output::Output;

  void epoch_started() override {
    bar_.emplace(label(run_.epoch + 1), samples_);
    bar_->resume_at(run_.this_epoch.samples, run_.this_epoch.loss());
  }
  void step_done() override { bar_->update(run_.last_step.samples, run_.last_step.loss()); }
  void epoch_done() override {
    bar_.reset();
    std::string scores;
    for (const auto& [name, values] : run_.epochs.columns()) {
      if (kLeftOut.contains(name) || std::isnan(values.back())) continue;
      scores += format_message("  {} {}", name, short_number(values.back()));
    }
    if (!scores.empty()) log_message(LogLevel::Info, "{}{}", label(run_.epoch), scores);
  }
  void interrupted() override { bar_.reset(); }
  void diverged() override { bar_.reset(); }
  void finished() override {
    if (run_.epoch < run_.options.epochs) {
      log_message(LogLevel::Info, "stopped early, after epoch {}", run_.epoch);
    }
    if (!run_.best) return;
    log_message(LogLevel::Info, "kept the model of epoch {}, where {} was {}",
                run_.best->best_step(), run_.monitor, short_number(run_.best->best()));
  }

 private:
  std::string label(int64_t epoch) const {
    return format_message("epoch {}/{}", epoch, run_.options.epochs);
  }

  int64_t samples_ = samples_per_epoch(run_.training);
  std::optional<ProgressBar> bar_;
};

}  // namespace

std::unique_ptr<Output> console_output(const Run& run) {
  return std::make_unique<ConsoleOutput>(run);
}

}  // namespace spool::detail
