#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <spool/train/internal/progress_line.hpp>
#include <spool/train/train.hpp>

#include "support/checks.hpp"
#include "support/files.hpp"

using namespace spool;
using namespace spool::test;

namespace {

std::string standard_error_of(const std::function<void()>& action) {
  const TempFolder folder;
  const int original = dup(STDERR_FILENO);
  const int file = creat((folder / "log").c_str(), 0600);
  dup2(file, STDERR_FILENO);
  action();
  dup2(original, STDERR_FILENO);
  close(file);
  close(original);
  return read_file(folder / "log");
}

}  // namespace

TEST_CASE("a progress line gives the loss, the rate and the time") {
  CHECK(progress_line({"epoch 1", 250, 1000, 0.5, 2, false}) ==
        "epoch 1  25%  loss 0.5000  125 samples/s  0:06 left");
  CHECK(progress_line({"x", 10, 10000, 1234.56, 4, false}) ==
        "x   0%  loss 1.23e+03  2.5 samples/s  1:06:36 left");
  CHECK(progress_line({"x", 10, 10, NAN, 100, true}) ==
        "x 100%  loss nan  0.1 samples/s  took 1:40");
}

TEST_CASE("the bar fits any terminal") {
  const Progress half{"epoch 1", 500, 1000, 0.5, 2, false};
  CHECK(progress_bar_line(half, 69) ==
        "epoch 1 [=====     ]  50%  loss 0.5000  250 samples/s  0:02 left");
  for (int columns = 0; columns < 200; ++columns) {
    CHECK(std::ssize(progress_bar_line(half, columns)) <= columns);
  }
}

TEST_CASE("off a terminal, progress is plain lines with the loss weighted by samples") {
  const std::string log = standard_error_of([] {
    ProgressBar whole("whole", 4);
    whole.update(3, 1);
    whole.update(1, 5);
    CHECK(whole.mean_loss() == 2);
    ProgressBar stopped("stopped", 4);
    stopped.update(1, 3);
  });
  CHECK(log.contains("whole 100%  loss 2.0000"));
  CHECK(log.find("whole 100%") == log.rfind("whole 100%"));
  CHECK(log.contains("stopped  25%  loss 3.0000"));
  CHECK(log.find_first_of("\r\x1b") == std::string::npos);
}
