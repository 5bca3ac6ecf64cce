// Times whole training steps. docs/performance.md describes the method.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <spool/spool.hpp>

#include "random_models.hpp"
#include "workloads.hpp"

using namespace spool;

namespace {

// Cycling through several batches keeps a model from memorising one at once.
constexpr int kBatches = 8;

double median_milliseconds(const std::function<void()>& step, double seconds) {
  using Clock = std::chrono::steady_clock;
  for (int i = 0; i < 3; ++i) step();
  std::vector<double> times;
  const auto end = Clock::now() + std::chrono::duration<double>(seconds);
  while (times.size() < 5 || Clock::now() < end) {
    const auto start = Clock::now();
    step();
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

double time_training(const bench::Workload& workload, double seconds) {
  manual_seed(0);
  const std::unique_ptr<nn::Layer> model = workload.make_model();
  const std::unique_ptr<optim::Optimizer> optimizer = bench::make_optimizer(workload, *model);
  std::vector<data::Batch> batches(kBatches);
  for (data::Batch& batch : batches) batch = bench::draw_batch(workload);

  int batch = 0;
  const auto step = [&] {
    batch = (batch + 1) % kBatches;
    optimizer->zero_grad();
    cross_entropy((*model)(batches[batch].input), batches[batch].target).backward();
    optimizer->step();
  };
  return median_milliseconds(step, seconds);
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> names;
  for (const bench::Workload& workload : bench::workloads()) names.push_back(workload.name);
  std::vector<std::string> chosen;
  bool json = false;
  double seconds = 2;
  int threads = get_num_threads();
  int random_models = 0;
  std::uint64_t seed = 0;

  CLI::App app("Times whole training steps: zero_grad, forward, loss, backward and update.");
  app.add_option("workloads", chosen, "Which to run; all by default")->check(CLI::IsMember(names));
  app.add_flag("--json", json, "Print one JSON object per line");
  app.add_option("--seconds", seconds, "Time spent on each workload")->capture_default_str();
  app.add_option("--threads", threads, "Compute threads")->capture_default_str();
  app.add_option("--random", random_models, "Time this many random models instead");
  app.add_option("--seed", seed, "Of the first random model")->capture_default_str();
  app.footer("./run bench --peers alternates with PyTorch and JAX, and prints the ratios.");
  CLI11_PARSE(app, argc, argv);

  std::vector<bench::Workload> selected;
  for (const std::string& name : chosen.empty() && random_models == 0 ? names : chosen) {
    selected.push_back(*std::ranges::find(bench::workloads(), name, &bench::Workload::name));
  }
  for (int i = 0; i < random_models; ++i) selected.push_back(bench::random_workload(seed + i));

  set_num_threads(threads);
  if (!json) fmt::print("{} threads, {}\n", threads, to_string(simd_target()));
  for (const bench::Workload& workload : selected) {
    const double ms = time_training(workload, seconds);
    if (json) {
      fmt::print("{{\"workload\": \"{}\", \"ms\": {:.4g}}}\n", workload.name, ms);
    } else {
      fmt::print("{:>10.4g} ms  {}\n", ms, workload.name);
    }
    std::fflush(stdout);
  }
  return 0;
} catch (const Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
