#include <sched.h>

#include <cfenv>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <spool/core/core.hpp>
#include <spool/core/internal/float_mode.hpp>
#include <spool/core/internal/parallel.hpp>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;

namespace {

void run_heavy_kernels() {
  const Tensor weight = randn({16, 16, 3, 3}).set_requires_grad();
  const Tensor y = conv2d(randn({8, 16, 32, 32}), weight);
  mean(matmul(softmax(y, 1), transpose(y, 2, 3))).backward();
}

int64_t threads_in_process() {
  return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"));
}

// Runs the skipped test below in a new process, since the thread count is chosen once.
bool starts_with_one_thread(const std::string& environment) {
  const std::string command = "env " + environment + " '" +
                              std::filesystem::read_symlink("/proc/self/exe").string() +
                              "' --no-skip --minimal --test-case='this process has one thread'";
  return std::system(command.c_str()) == 0;  // NOLINT(bugprone-command-processor)
}

}  // namespace

TEST_CASE("this process has one thread" * doctest::skip()) {
  const int64_t before = threads_in_process();
  run_heavy_kernels();
  CHECK(get_num_threads() == 1);
  CHECK(threads_in_process() == before);
}

TEST_CASE("the thread count follows OMP_NUM_THREADS, or else affinity") {
  CHECK(starts_with_one_thread("OMP_NUM_THREADS=1"));
  CHECK_FALSE(starts_with_one_thread("OMP_NUM_THREADS=2 >/dev/null"));
  cpu_set_t allowed;
  REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
  CHECK(starts_with_one_thread("-u OMP_NUM_THREADS"));
  REQUIRE(sched_setaffinity(0, sizeof allowed, &allowed) == 0);
  check_error([] { set_num_threads(0); }, {"set_num_threads", "0"});
}

TEST_CASE("work is cut into the same pieces for any number of threads, also when nested") {
  using Pieces = std::vector<std::pair<int64_t, int64_t>>;
  for (const int threads : {1, 2, 7}) {
    Pieces pieces;
    std::atomic<int64_t> inner = 0;
    std::mutex mutex;
    with_threads(threads, [&] {
      parallel_for(10, 3, [&](int64_t begin, int64_t end) {
        parallel_for(5, 2, [&](int64_t first, int64_t last) { inner += last - first; });
        const std::scoped_lock lock(mutex);
        pieces.emplace_back(begin, end);
      });
    });
    std::ranges::sort(pieces);
    CHECK((pieces == Pieces{{0, 3}, {3, 6}, {6, 9}, {9, 10}}));
    CHECK(inner == 20);
  }
}

TEST_CASE("each round sees all of the round before, and an exception ends none in a deadlock") {
  for (const int threads : {1, 2, 5}) {
    with_threads(threads, [] {
      std::vector<int64_t> values[2] = {std::vector<int64_t>(10, 1), std::vector<int64_t>(10)};
      parallel_rounds(40, 10, 3, [&](int64_t round, int64_t begin, int64_t end) {
        const std::vector<int64_t>& before = values[round % 2];
        for (int64_t i = begin; i < end; ++i) values[1 - round % 2][i] = before[i] + before[9 - i];
      });
      CHECK(values[0] == std::vector<int64_t>(10, int64_t{1} << 40));
      const auto fail_once = [](int64_t round, int64_t begin, int64_t /*end*/) {
        if (round == 2 && begin == 1) throw Error("no room");
      };
      check_error([&] { parallel_rounds(5, 2, 1, fail_once); }, {"no room"});
    });
  }
}

TEST_CASE("an exception in a worker reaches the caller") {
  with_threads(3, [] {
    check_error([] { parallel_for(9, 1, [](int64_t, int64_t) { throw Error("no room"); }); },
                {"no room"});
  });
}

TEST_CASE("the floating-point mode is left as it was found, in every thread") {
  const auto flushes = [] { return (FloatMode::current() & FloatMode::kFlushDenormals) != 0; };
  const Tensor denormals = full({200'000}, 0x1p-140);
  with_threads(3, [&] {
    std::fesetround(FE_UPWARD);
    run_heavy_kernels();
    CHECK(std::fegetround() == FE_UPWARD);
    std::fesetround(FE_TONEAREST);
    CHECK_FALSE(flushes());
    CHECK(identical(denormals + denormals, full({200'000}, 0x1p-139)));

    const FlushDenormals as_the_caller_wishes;
    run_heavy_kernels();
    CHECK(flushes());
    CHECK(identical(denormals + denormals, zeros({200'000})));
  });
}
