// The share of an epoch of the cnn workload that goes to its loader.

#include <chrono>
#include <print>
#include <spool/spool.hpp>

#include "workloads.hpp"

using namespace spool;

namespace {

// Batches load on this thread, so that none of their cost hides behind the steps.
void time_epoch(const char* name, const data::AnyDataset& set, const data::Transform& mix = {}) {
  using Clock = std::chrono::steady_clock;
  const bench::Workload& cnn = bench::workload_named("cnn");
  const std::unique_ptr<nn::Layer> model = cnn.make_model();
  const std::unique_ptr<optim::Optimizer> optimizer = bench::make_optimizer(cnn, *model);
  data::DataLoader loader(
      set, {.batch_size = cnn.input[0], .shuffle = true, .num_workers = 0, .transform = mix});

  std::chrono::duration<double> training{};
  const auto start = Clock::now();
  for (const auto& [input, target] : loader) {
    const auto loaded = Clock::now();
    optimizer->zero_grad();
    cross_entropy((*model)(input.dtype() == DType::UInt8 ? input / 255 : input), target).backward();
    optimizer->step();
    training += Clock::now() - loaded;
  }
  const std::chrono::duration<double> epoch = Clock::now() - start;
  std::println("{:<32} {:5.2f}% of {:.1f} s", name, 100 * (1 - training / epoch), epoch.count());
}

}  // namespace

int main(int argc, char** argv) try {
  const data::TensorDataset set = data::read_mnist(
      argc > 1 ? argv[1] : "/usr/share/datasets/fashion-mnist", data::Split::Train);
  const data::AnyDataset varied = data::map(
      set, data::compose({data::random_crop(28, {.padding = 2}), data::random_horizontal_flip(),
                          data::normalize({0.29}, {0.35}), data::random_erasing()}));
  time_epoch("shuffling", set);
  time_epoch("crop, flip, normalize and erase", varied);
  time_epoch("those and mixup", varied, data::mixup(10));
  return 0;
} catch (const std::exception& error) {
  std::println(stderr, "{}", error.what());
  return 1;
}
