#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <spool/train/checkpoint.hpp>
#include <spool/train/run_folder.hpp>
#include <thread>

#include "examples/workplace.hpp"

using namespace spool;
using namespace spool::test;
namespace fs = std::filesystem;

namespace {

const std::string kFlags = " --model cnn --epochs 2 --batch-size 32 --checkpoint-steps 1 ";

// The example, running beside the test.
class Process {
 public:
  Process(const Workplace& place, const std::string& flags) {
    std::string command = place.command(flags);
    std::string shell = "sh";
    std::string option = "-c";
    char* arguments[] = {shell.data(), option.data(), command.data(), nullptr};
    REQUIRE(posix_spawnp(&id_, "sh", nullptr, nullptr, arguments, environ) == 0);
  }

  // Freezes it at a moment when `condition` holds. False if it ends before that.
  bool freeze_when(const std::function<bool()>& condition) {
    while (waitpid(id_, &status_, WNOHANG) == 0) {
      if (condition()) {
        kill(id_, SIGSTOP);
        waitpid(id_, &status_, WUNTRACED);
        if (!WIFSTOPPED(status_)) return false;
        if (condition()) return true;
        kill(id_, SIGCONT);
      }
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
    return false;
  }

  // Whether it has a checkpoint's temporary file open. Linux shows one without a name as "#inode".
  bool is_saving() const {
    std::error_code gone;
    fs::directory_iterator open("/proc/" + std::to_string(id_) + "/fd", gone);
    for (; open != fs::directory_iterator(); open.increment(gone)) {
      const std::string file = fs::read_symlink(*open, gone);
      if (file.contains("/checkpoints/#") || file.ends_with(".tmp")) return true;
    }
    return false;
  }

  // Returns the status that it ends with.
  int end_with(int signal) {
    kill(id_, signal);
    kill(id_, SIGCONT);
    waitpid(id_, &status_, 0);
    return status_;
  }

 private:
  pid_t id_ = 0;
  int status_ = 0;
};

int64_t saved_step(const fs::path& out) {
  const fs::path file = RunPaths{out}.checkpoint;
  if (!fs::exists(file)) return -1;
  return Checkpoint::read_part(file, "run")["counters.step"].item<int64_t>();
}

}  // namespace

TEST_CASE("after kills at any moment, --resume ends with the file of an unbroken run") {
  const ImageWorkplace place("mnist");
  const std::string result = last_line(place.run(kFlags + "--out unbroken"));
  const fs::path out = place.folder / "out";
  const std::string flags = kFlags + "--resume --out out";

  // Before any checkpoint, between saves and in the middle of them. On a busy machine the run may
  // slip past a moment, and so end early.
  int kills_in_a_save = 0;
  for (const int64_t step : {-1, 1, 4, 7, 9, 12, 15, 18, 19}) {
    const bool in_a_save = step % 2 != 0;
    Process process(place, flags);
    const auto is_the_moment = [&] {
      return saved_step(out) >= step && process.is_saving() == in_a_save;
    };
    if (!process.freeze_when(is_the_moment)) break;
    CHECK(WIFSIGNALED(process.end_with(SIGKILL)));
    kills_in_a_save += in_a_save ? 1 : 0;
  }
  CHECK(kills_in_a_save > 0);

  for (int again = 0; again < 2; ++again) {
    CHECK(last_line(place.run(flags)) == result);
    CHECK((read_file(out / "model.spool") == read_file(place.folder / "unbroken/model.spool")));
    CHECK(std::ranges::count(read_file(out / "metrics.csv"), '\n') == 3);
    CHECK(std::distance(fs::directory_iterator(out / "checkpoints"), {}) == 1);
    fs::remove(out / "model.spool");
  }
}

TEST_CASE("Ctrl-C saves a checkpoint, and says how to go on") {
  const ImageWorkplace place("mnist");
  Process process(place, "--model mlp --epochs 100000");
  REQUIRE(process.freeze_when([&] { return saved_step(place.folder.path()) >= 0; }));
  CHECK(WEXITSTATUS(process.end_with(SIGINT)) == 130);
  const std::string output = read_file(place.folder / "log");
  CHECK(output.contains("--resume"));
  CHECK(number_after("after step", output) == saved_step(place.folder.path()));
  CHECK(!fs::exists(place.folder / "model.spool"));
}

TEST_CASE("--resume refuses other flags and other data, and a new run keeps the old one") {
  const ImageWorkplace place("mnist");
  place.run("--model mlp --epochs 1");
  const std::string model = read_file(place.folder / "model.spool");
  place.check_refused("--resume --model mlp --epochs 2", "--epochs was '1', and is now '2'");
  place.check_refused("--resume --model mlp --epochs 1 --seed 1", "--seed");
  place.check_refused("--resume --model mlp --epochs 1 --bf16", "--bf16 was 'off'");
  place.check_refused("--resume --model lenet --epochs 1", "--model");
  std::string labels = read_file(place.folder / "train-labels-idx1-ubyte");
  labels.back() = labels.back() == 0 ? 1 : 0;
  write_file(place.folder / "train-labels-idx1-ubyte", labels);
  place.check_refused("--resume --model mlp --epochs 1", "the training data was");

  CHECK(place.run("--model mlp --epochs 1").contains("earlier-runs/1"));
  CHECK((read_file(place.folder / "earlier-runs/1/model.spool") == model));
  CHECK(saved_step(place.folder / "earlier-runs/1") == 5);
}
