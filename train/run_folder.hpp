#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>

namespace spool {

/// Where the files of a run lie in its folder.
struct RunPaths {
  std::filesystem::path folder;  ///< The others default to places in it.
  std::filesystem::path checkpoint = folder / "checkpoints" / "last.spool";  ///< To resume from.
  std::filesystem::path model = folder / "model.spool";    ///< Written once the run has finished.
  std::filesystem::path metrics = folder / "metrics.csv";  ///< A row per epoch.
  std::filesystem::path report = folder / "report.html";   ///< See write_report().
  std::filesystem::path tensorboard = folder / "tensorboard";  ///< A folder of event files.
};

/// Options of RunFolder.
struct RunFolderOptions {
  bool resume = false;  ///< Go on with the run in the folder, if it has a checkpoint.
};

/// Claims a folder for one run, for as long as this lives.
class RunFolder : public RunPaths {
 public:
  /// Creates the folder, and throws if another run has it. Unless this resumes(), an earlier run's
  /// files move to earlier-runs/N in it, and the log says so. The earlier model is copied instead,
  /// so that it stays in use until there is a new one.
  explicit RunFolder(const std::filesystem::path& path, const RunFolderOptions& options = {});

  /// Whether there is a checkpoint to load.
  bool resumes() const { return resumes_; }

 private:
  void lock();
  void set_earlier_run_aside() const;

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> lock_{nullptr, nullptr};
  bool resumes_ = false;
};

}  // namespace spool
