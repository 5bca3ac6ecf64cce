#include <spool/core/internal/files.hpp>
#include <spool/train/internal/outputs.hpp>
#include <spool/train/internal/pace.hpp>
#include <spool/train/internal/run.hpp>

namespace spool::detail {
namespace {

namespace fs = std::filesystem;

// Weights can be ruined while they are still finite, which only the next loss shows. So while the
// run goes on, a checkpoint waits under another name, and replaces the last one a good step later.
class CheckpointOutput final : public Output {
 public:
  CheckpointOutput(const Run& run, Checkpoint checkpoint)
      : Output(run), checkpoint_(std::move(checkpoint)) {
    if (run.step == 0) save(waiting_path_);
  }
  ~CheckpointOutput() override {
    std::error_code ignored;
    fs::remove(waiting_path_, ignored);
  }

  void step_done() override {
    if (!std::exchange(is_waiting_, false)) return;
    naming_file("cannot save", run_.paths.checkpoint,
                [&] { fs::rename(waiting_path_, run_.paths.checkpoint); });
  }
  void between_steps() override {
    if (is_due()) save(waiting_path_);
  }
  void epoch_done() override {
    if (run_.is_over()) {
      save(run_.paths.checkpoint);
    } else if (is_due() || pace_.allows()) {
      save(waiting_path_);
    }
  }
  void interrupted() override { save(run_.paths.checkpoint); }
  void finished() override { io::save(run_.model, run_.paths.model); }

 private:
  bool is_due() const {
    const std::optional<int64_t> steps = run_.options.checkpoint_steps;
    return (steps && run_.step % *steps == 0) || pace_.seconds() >= run_.options.checkpoint_seconds;
  }

  void save(const fs::path& path) {
    pace_.run([&] {
      run_.require_finite_weights();
      io::save(checkpoint_, path);
    });
    is_waiting_ = path == waiting_path_;
  }

  Checkpoint checkpoint_;
  fs::path waiting_path_ = run_.paths.checkpoint.parent_path() / "unproven.spool";
  bool is_waiting_ = false;
  Pace pace_;
};

}  // namespace

std::unique_ptr<Output> checkpoint_output(const Run& run, Checkpoint checkpoint) {
  return std::make_unique<CheckpointOutput>(run, std::move(checkpoint));
}

}  // namespace spool::detail
