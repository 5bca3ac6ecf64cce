#include <spool/train/internal/outputs.hpp>
#include <spool/train/internal/pace.hpp>
#include <spool/train/internal/run.hpp>

namespace spool::detail {
namespace {

// The files are written whole from the run's history, so a resume neither doubles nor loses a row.
class SummaryOutput final : public Output {
 public:
  using Output::Output;

  void epoch_done() override {
    if (pace_.allows() && !run_.is_over()) pace_.run([&] { write(); });
  }
  void interrupted() override { write(); }
  void diverged() override { write(); }
  void finished() override { write(); }

 private:
  void write() const { run_.epochs.write_csv(run_.paths.metrics); }

  Pace pace_;
};

}  // namespace

std::unique_ptr<Output> summary_output(const Run& run) {
  return std::make_unique<SummaryOutput>(run);
}

}  // namespace spool::detail
