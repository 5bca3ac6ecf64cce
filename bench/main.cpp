// Times whole training steps. docs/performance.md describes the method.

#include <CLI/CLI.hpp>
#include <chrono>
#include <fstream>
#include <print>
#include <spool/spool.hpp>

#include "peak.hpp"
#include "random_models.hpp"
#include "timing.hpp"
#include "workloads.hpp"

using namespace spool;

namespace {

// Cycling through several batches keeps a model from memorising one at once.
constexpr int kBatches = 8;

struct Flags {
  std::vector<std::string> workloads;
  bool json = false;
  double seconds = 2;
  int threads = get_num_threads();
  int random_models = 0;
  std::uint64_t seed = 0;
  bool bf16 = false;
  bool unfused = false;
  int64_t inference_batch = 0;
  bool memory = false;
};

double status_megabytes(std::string_view field) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != field;) continue;
  double kilobytes = 0;
  status >> kilobytes;
  return kilobytes / 1024;
}

double added_megabytes(const std::function<void()>& step) {
  release_memory();
  std::ofstream("/proc/self/clear_refs") << 5;  // Resets the peak.
  const double before = status_megabytes("VmRSS:");
  for (int i = 0; i < 2 * kBatches; ++i) step();
  return status_megabytes("VmHWM:") - before;
}

double measure(bench::Workload workload, const Flags& flags) {
  manual_seed(0);
  if (flags.inference_batch > 0) workload.input[0] = flags.inference_batch;
  const std::unique_ptr<nn::Layer> model = workload.make_model();
  const std::unique_ptr<optim::Optimizer> optimizer = bench::make_optimizer(workload, *model);
  std::vector<data::Batch> batches(kBatches);
  for (data::Batch& batch : batches) batch = bench::draw_batch(workload);
  for (const auto& [path, module] : model->named_modules()) {
    // A layer with a hook is called on its own, as in a hand-written forward.
    if (flags.unfused) module->register_forward_pre_hook([](auto&... /*call*/) {});
  }
  model->train(flags.inference_batch == 0);
  const GradMode recording(flags.inference_batch == 0);

  int batch = 0;
  const auto step = [&] {
    batch = (batch + 1) % kBatches;
    if (flags.inference_batch > 0) return void((*model)(batches[batch].input));
    optimizer->zero_grad();
    cross_entropy((*model)(batches[batch].input), batches[batch].target).backward();
    optimizer->step();
  };
  return flags.memory ? added_megabytes(step)
                      : bench::median_microseconds(step, flags.seconds, 3) / 1000;
}

std::vector<bench::Workload> selected(const Flags& flags) {
  if (flags.workloads.empty() && flags.random_models == 0) return bench::workloads();
  std::vector<bench::Workload> found;
  found.reserve(flags.workloads.size() + flags.random_models);
  for (const std::string& name : flags.workloads) {
    found.push_back(bench::workload_named(name));
  }
  for (int i = 0; i < flags.random_models; ++i) {
    found.push_back(bench::random_workload(flags.seed + i));
  }
  return found;
}

void add_flags(CLI::App& app, Flags& flags) {
  std::vector<std::string> names;
  for (const bench::Workload& workload : bench::workloads()) names.push_back(workload.name);
  app.add_option("workloads", flags.workloads, "Which to run; all by default")
      ->check(CLI::IsMember(names));
  app.add_flag("--json", flags.json, "Print one JSON object per line");
  app.add_option("--seconds", flags.seconds, "Time spent on each workload")->capture_default_str();
  app.add_option("--threads", flags.threads, "Compute threads")->capture_default_str();
  app.add_option("--random", flags.random_models, "Time this many random models instead")
      ->check(CLI::NonNegativeNumber);
  app.add_option("--seed", flags.seed, "Of the first random model")->capture_default_str();
  app.add_flag("--bf16", flags.bf16, "Use mixed precision");
  app.add_flag("--unfused", flags.unfused, "Run each layer on its own");
  app.add_option("--inference", flags.inference_batch, "Time forward alone, at this batch size")
      ->check(CLI::PositiveNumber);
  app.add_flag("--memory", flags.memory, "Measure the resident memory that the steps add");
  app.footer("./run bench --peers alternates with PyTorch and JAX, and prints the ratios.");
}

}  // namespace

int main(int argc, char** argv) try {
  Flags flags;
  CLI::App app("Times whole training steps: zero_grad, forward, loss, backward and update.");
  add_flags(app, flags);
  CLI11_PARSE(app, argc, argv);
  set_num_threads(flags.threads);
  set_matmul_precision(flags.bf16 ? Precision::BFloat16 : Precision::Float32);

  const double peak = kernels::measure_peak_gflops();
  if (!flags.json) {
    std::println("{} threads, {}, a peak of {:.0f} GFLOP/s", flags.threads,
                 to_string(simd_target()), peak);
  }
  for (const bench::Workload& workload : selected(flags)) {
    const double value = measure(workload, flags);
    const bool has_share = workload.gflop > 0 && !flags.memory && flags.inference_batch == 0;
    const double share = has_share ? workload.gflop / (value / 1000) / peak : 0;
    if (flags.json) {
      std::println(R"({{"workload": "{}", "{}": {:.4g}{}}})", workload.name,
                   flags.memory ? "mb" : "ms", value,
                   has_share ? std::format(", \"peak_share\": {:.3f}", share) : "");
    } else {
      std::println("{:>10.4g} {}  {}{}", value, flags.memory ? "MB" : "ms", workload.name,
                   has_share ? std::format("  ({:.0f}% of the peak)", 100 * share) : "");
    }
    std::fflush(stdout);
  }
  return 0;
} catch (const Error& error) {
  std::println(stderr, "{}", error.what());
  return 1;
}
