// Runs the cases in ranks/ as real MPI jobs.

#include <doctest/doctest.h>

#include <spool/train/internal/cores.hpp>

#include "train/mpirun.hpp"

using namespace spool;
using namespace spool::test;

TEST_CASE("2, 3 and 4 ranks agree with each other and with one process") {
  // Without shared memory, gradients go through MPI as they do between hosts.
  const std::string messages_only = "-x SPOOL_SHARED_MEMORY=0 ";
  for (const std::string& launch :
       {mpirun(2), mpirun(3), mpirun(4), mpirun(2) + messages_only, mpirun(4) + messages_only}) {
    const Job job(launch + "'" SPOOL_RANKS "' --test-suite=agreeing");
    INFO(launch);
    INFO(job.output);
    CHECK(job.succeeded);
    CHECK(job.says("SUCCESS"));
    CHECK(!job.says(" 0 passed"));
  }
}

TEST_CASE("ranks need no room for MPI's shared windows") {
  const TempFolder folder;
  const Job job(mpirun(2) + "--mca osc_sm_backing_directory '" + (folder / "absent").string() +
                "' '" SPOOL_RANKS "' --test-case=threads");
  CHECK_MESSAGE(job.succeeded, job.output);
}

TEST_CASE("a rank that fails ends the job with a message") {
  const std::pair<std::string, std::string_view> cases[] = {
      {"exception", "the disk is on fire"},
      {"kill", "signal 9"},
      {"early exit", "rank 0 is starting backward, but rank 1 is exiting"},
      {"exception while the others compute", "rank 1 ends the job"},
      {"swallowed exception in backward", "no gradient has changed"}};
  for (const auto& [name, message] : cases) {
    const Job job(mpirun(3) + "'" SPOOL_RANKS "' '--test-case=" + name + "'");
    INFO(job.output);
    CHECK(!job.succeeded);
    CHECK(job.says(message));
    CHECK(!job.says("time limit"));
  }
}

TEST_CASE("ranks share the cores of their host") {
  const auto cores = static_cast<int>(distributed::own_placement().own.count());
  const auto threads = [](const std::string& launch) {
    const Job job("env -u OMP_NUM_THREADS " + launch + "'" SPOOL_RANKS "' --test-case=threads");
    REQUIRE_MESSAGE(job.says("threads: "), job.output);
    return std::stoi(job.output.substr(job.output.find("threads: ") + 9));
  };
  CHECK(threads(mpirun(2) + "--bind-to none ") == std::max(1, cores / 2));
  CHECK(threads(mpirun(1)) >= cores);  // Open MPI binds it to one core.
  CHECK(threads(mpirun(2) + "-x OMP_NUM_THREADS=3 ") == 3);
}
