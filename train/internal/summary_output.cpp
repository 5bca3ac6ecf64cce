#include <spool/train/internal/outputs.hpp>
#include <spool/train/internal/pace.hpp>
#include <spool/train/internal/run.hpp>
#include <spool/train/report.hpp>

namespace spool::detail {
namespace {

// The files are written whole from the run's history, so a resume neither doubles nor loses a row.
class SummaryOutput final : public Output {
 public:
  using Output::Output;

  void epoch_done() override {
    if (pace_.allows() && !run_.is_over()) pace_.run([&] { write("In progress"); });
  }
  void interrupted() override { write("Interrupted"); }
  void diverged() override { write("Diverged"); }
  void finished() override {
    std::string status = run_.epoch < run_.options.epochs ? "Stopped early" : "Finished";
    if (run_.best)
      status += ", keeping the model of epoch " + std::to_string(run_.best->best_step());
    write(status);
  }

 private:
  void write(const std::string& status) const {
    const TrainerOptions& options = run_.options;
    run_.epochs.write_csv(run_.paths.metrics);
    write_report({.title = options.title,
                  .status = status,
                  .epochs = run_.epochs,
                  .steps = run_.steps,
                  .evaluation = run_.evaluation,
                  .class_names = options.class_names.empty() ? run_.training.dataset().class_names()
                                                             : options.class_names,
                  .feature_names = options.feature_names,
                  .settings = options.settings},
                 run_.paths.report);
  }

  Pace pace_;
};

}  // namespace

std::unique_ptr<Output> summary_output(const Run& run) {
  return std::make_unique<SummaryOutput>(run);
}

}  // namespace spool::detail
