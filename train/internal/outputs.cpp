#include <spool/core/internal/log.hpp>
#include <spool/train/internal/outputs.hpp>
#include <spool/train/internal/run.hpp>
#include <spool/train/internal/setup.hpp>

namespace spool::detail {

void open_outputs(Run& run, const Checkpoint& checkpoint) {
  if (!run.options.folder.empty()) run.interrupt_guard.emplace();
  if (distributed::rank() != 0) return;
  if (run.options.progress) run.outputs.push_back(console_output(run));
  if (run.options.folder.empty()) return;

  Checkpoint whole = checkpoint_of(run, checkpoint);
  run.folder.emplace(run.options.folder, RunFolderOptions{.resume = run.options.resume});
  if (run.folder->resumes()) {
    io::load(whole, run.paths.checkpoint);
    log_message(LogLevel::Info, "resuming from {}, after step {}", run.paths.checkpoint.string(),
                run.step);
  }
  // A checkpoint follows the events that it covers. The summary can be written again in full.
  run.outputs.push_back(tensorboard_output(run));
  run.outputs.push_back(checkpoint_output(run, std::move(whole)));
  run.outputs.push_back(summary_output(run));
}

}  // namespace spool::detail
