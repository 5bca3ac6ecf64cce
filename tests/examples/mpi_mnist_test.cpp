#include <spool/io/io.hpp>
#include <spool/train/checkpoint.hpp>
#include <spool/train/run_folder.hpp>

#include "examples/workplace.hpp"
#include "train/mpirun.hpp"

using namespace spool;
using namespace spool::test;
namespace fs = std::filesystem;

namespace {

// `wrapper` is a shell command around the example, which it gets as "$@".
Job run_on(int ranks, const Workplace& place, const std::string& flags,
           const std::string& wrapper = "exec \"$@\"") {
  return Job("cd '" + place.folder.path().string() + "' && " + mpirun(ranks) + "sh -c '" + wrapper +
             "' sh '" SPOOL_MNIST "' --data . " + flags);
}

// Rank 1 gets `signal` as soon as out/ has a checkpoint.
std::string signalled(const std::string& signal) {
  return "if [ $OMPI_COMM_WORLD_RANK = 1 ]; then (until [ -e out/checkpoints/last.spool ] || ! "
         "kill "
         "-0 $$; do sleep 0.005; done; kill -" +
         signal + " $$) & fi; exec \"$@\"";
}

void check_close_models(const fs::path& actual, const fs::path& expected) {
  const StateDict wanted = io::load(expected / "model.spool");
  for (const auto& [name, value] : io::load(actual / "model.spool")) {
    check_close(value, wanted.at(name), 2e-3);
  }
}

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace

TEST_CASE("mnist under mpirun trains as one process does, and reports once") {
  const ImageWorkplace place("mnist");
  const std::string flags = "--model mlp --epochs 2 --batch-size 23 ";  // The last batch has 1.
  const std::string alone = place.run(flags + "--out alone");
  const Job job = run_on(3, place, flags + "--out out");
  INFO(job.output);
  REQUIRE(job.succeeded);
  CHECK(last_line(job.output) == last_line(alone));
  for (const char* part : {"training mlp", "val_accuracy", "saved ", "test accuracy"}) {
    CHECK(occurrences(job.output, part) == occurrences(alone, part));
  }
  CHECK(!fs::exists(place.folder / "out/earlier-runs"));
  check_close_models(place.folder / "out", place.folder / "alone");
}

TEST_CASE("after a rank is killed, --resume ends with the same file, dropout and all") {
  const ImageWorkplace place("mnist");
  const std::string flags = "--model cnn --epochs 8 --batch-size 32 --checkpoint-steps 1 --resume ";
  REQUIRE(run_on(2, place, flags + "--out unbroken").succeeded);
  CHECK(!run_on(2, place, flags + "--out out", signalled("KILL")).succeeded);
  const Job job = run_on(2, place, flags + "--out out");
  INFO(job.output);
  CHECK(job.says("resuming"));
  CHECK((read_file(place.folder / "out/model.spool") ==
         read_file(place.folder / "unbroken/model.spool")));
}

TEST_CASE("a signal to one rank saves a checkpoint, which another number of ranks can resume") {
  const ImageWorkplace place("mnist");
  const std::string flags = "--model mlp --epochs 8 --batch-size 32 --checkpoint-steps 1 --resume ";
  place.run(flags + "--out alone");
  const Job paused = run_on(2, place, flags + "--out out", signalled("TERM"));
  INFO(paused.output);
  CHECK(!paused.succeeded);
  CHECK(occurrences(paused.output, "Add --resume") == 1);
  const StateDict run = Checkpoint::read_part(RunPaths{place.folder / "out"}.checkpoint, "run");
  CHECK(number_after("after step", paused.output) == run.at("counters.step").item<int64_t>());

  CHECK(run_on(3, place, flags + "--out out").says("resuming"));
  check_close_models(place.folder / "out", place.folder / "alone");
}
