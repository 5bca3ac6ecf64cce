#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <spool/core/internal/files.hpp>
#include <spool/core/internal/log.hpp>
#include <spool/train/run_folder.hpp>
#include <vector>

namespace spool {
namespace {

namespace fs = std::filesystem;

// On a file system without nameless files, a kill while saving leaves the temporary file behind.
void remove_unfinished_saves(const fs::path& folder) {
  if (!fs::is_directory(folder)) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& file = entry.path();
    if (file.filename().string().starts_with(".spool-") && file.extension() == ".tmp") {
      fs::remove(file);
    }
  }
}

}  // namespace

RunFolder::RunFolder(const fs::path& path, const RunFolderOptions& options) : RunPaths{path} {
  naming_file("cannot write to", folder, [&] {
    fs::create_directories(folder);
    check_system(access(folder.c_str(), W_OK) == 0);
    lock();
    fs::create_directories(checkpoint.parent_path());
    remove_unfinished_saves(checkpoint.parent_path());
    remove_unfinished_saves(tensorboard);

    resumes_ = options.resume && fs::exists(checkpoint);
    if (resumes_) return;
    if (options.resume) {
      log_message(LogLevel::Info, "there is no {} to resume, so this run starts from the beginning",
                  checkpoint.string());
    }
    set_earlier_run_aside();
  });
}

// The lock goes with the process, however that ends. A file system without locks is used as it is.
void RunFolder::lock() {
  lock_ = {std::fopen(folder.c_str(), "re"), std::fclose};
  check_system(lock_ != nullptr);
  check(flock(fileno(lock_.get()), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK,
        "another run is using it");
}

void RunFolder::set_earlier_run_aside() const {
  // The checkpoint goes first. After a kill in here, a resume thus starts anew and moves the rest.
  std::vector files{checkpoint, metrics, report, tensorboard, model, folder / "model.onnx"};
  std::erase_if(files, [](const fs::path& file) { return !fs::exists(file); });
  if (files.empty()) return;

  const auto numbered = [this](int n) { return folder / "earlier-runs" / std::to_string(n); };
  int number = 1;
  while (fs::exists(numbered(number))) ++number;
  const fs::path aside = numbered(number);
  for (const fs::path& file : files) {
    const fs::path kept = aside / file.lexically_relative(folder);
    fs::create_directories(kept.parent_path());
    if (file.stem() == model.stem()) {
      fs::copy_file(file, kept);
    } else {
      fs::rename(file, kept);
    }
  }
  log_message(LogLevel::Info, "kept the earlier run's files in {}", aside.string());
}

}  // namespace spool
