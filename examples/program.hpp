#pragma once

// The command line that the examples share.

#include <CLI/CLI.hpp>
#include <functional>
#include <print>
#include <spool/spool.hpp>
#include <string>

namespace example {

/// Has the flags --quick, --seed and --threads. Add others as to any CLI::App, and then run().
class Program : public CLI::App {
 public:
  Program(const std::string& name, const std::string& description) : CLI::App(description, name) {
    option_defaults()->always_capture_default();
    add_flag("--quick", quick, "Train very briefly, only to see that all works");
    add_option("--seed", seed_, "Decides all that is random");
    add_option("--threads", threads_, "Compute threads; results do not depend on them");
  }

  /// Adds a flag for a count of at least one.
  void add_count(const std::string& flag, int& count, const std::string& help) {
    add_option(flag, count, help)->check(CLI::Range(1, 1'000'000'000).description(""));
  }

  /// Reads the flags and runs `lesson`. Returns what main() should.
  int run(int argc, char** argv, const std::function<void()>& lesson) try {
    CLI11_PARSE(*this, argc, argv);
    spool::set_num_threads(threads_);
    spool::manual_seed(seed_);
    std::setvbuf(stdout, nullptr, _IOLBF, 0);  // Keeps our lines in order with the progress lines.
    lesson();
    return 0;
  } catch (const std::exception& error) {
    std::println(stderr, "{}: {}", get_name(), error.what());
    return 1;
  }

  bool quick = false;

 private:
  std::int64_t seed_ = 0;
  int threads_ = spool::get_num_threads();
};

}  // namespace example
