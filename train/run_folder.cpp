#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <spool/core/internal/files.hpp>
#include <spool/core/internal/log.hpp>
#include <spool/train/run_folder.hpp>

namespace spool {
namespace {

namespace fs = std::filesystem;

// A process that is killed while it saves leaves its temporary file behind.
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
  constexpr std::array kFiles = {&RunPaths::checkpoint, &RunPaths::metrics, &RunPaths::report,
                                 &RunPaths::tensorboard, &RunPaths::model};
  const auto exists = [this](auto file) { return fs::exists(this->*file); };
  if (std::ranges::none_of(kFiles, exists)) return;

  const auto numbered = [this](int n) { return folder / "earlier-runs" / std::to_string(n); };
  int number = 1;
  while (fs::exists(numbered(number))) ++number;
  const RunPaths aside{numbered(number)};
  for (const auto file : kFiles) {
    if (!exists(file)) continue;
    fs::create_directories((aside.*file).parent_path());
    if (file == &RunPaths::model) {
      fs::copy_file(model, aside.model);
    } else {
      fs::rename(this->*file, aside.*file);
    }
  }
  log_message(LogLevel::Info, "kept the earlier run's files in {}", aside.folder.string());
}

}  // namespace spool
