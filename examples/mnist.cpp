// Trains a classifier on Fashion-MNIST or any set like it, saves it, loads it again and tests it.

#include <CLI/CLI.hpp>
#include <cmath>
#include <filesystem>
#include <map>
#include <optional>
#include <print>
#include <spool/io/onnx.hpp>
#include <spool/spool.hpp>

#include "mnist_data.hpp"
#include "mnist_models.hpp"

using namespace spool;
namespace fs = std::filesystem;

namespace {

struct Flags {
  std::string data = mnist::kFashionFolder;
  std::string out = ".";
  std::string model = "cnn";
  int epochs = 4;
  int batch_size = 64;
  double lr = 2e-3;
  int64_t seed = 0;
  int threads = get_num_threads();
  bool bf16 = false;
  bool resume = false;
  std::optional<int64_t> checkpoint_steps;
  std::optional<std::string> predict;
};

const std::map<std::string, nn::Sequential (*)(const mnist::Sizes&)> kModels = {
    {"cnn", mnist::cnn}, {"lenet", mnist::lenet}, {"mlp", mnist::mlp}};

// 1. The model. Buffers are saved with the weights but not trained, so a file has all that it takes
// to rebuild the model and feed it raw pixels. The weights' names start with the model's: "cnn.0.".
struct Classifier : nn::Layer {
  Classifier(const std::string& name, const mnist::Sizes& sizes)
      : sizes(sizes), body(child(name, kModels.at(name)(sizes))) {
    buffer("sizes", tensor({sizes.height, sizes.width, sizes.classes}));
  }

  // Standardising each batch lets the dataset stay in memory as bytes, a quarter the size of
  // floats.
  Tensor forward(const Tensor& pixels) override {
    return body((cast(pixels, DType::Float32) - pixel_mean) / pixel_std);
  }

  mnist::Sizes sizes;
  nn::Sequential& body;
  Tensor& pixel_mean = buffer("pixel_mean", zeros({}));
  Tensor& pixel_std = buffer("pixel_std", ones({}));
};

// 2. The data. mnist_data.hpp finds its sizes; here are the statistics of its pixels.
void measure_pixels(Classifier& model, const data::TensorDataset& set) {
  double total = 0;
  double squares = 0;
  for (const data::Batch& batch : data::DataLoader(set, {.batch_size = 64})) {
    const Tensor pixels = cast(batch.input, DType::Float64);
    total += sum(pixels).item<double>();
    squares += sum(pixels * pixels).item<double>();
  }
  const auto count = static_cast<double>(set.inputs().numel());
  const double variance = squares / count - (total / count) * (total / count);
  fill(model.pixel_mean, total / count);
  fill(model.pixel_std, variance > 0 ? std::sqrt(variance) : 1);
}

// 3. What decides the result. The checkpoint records it, so --resume can refuse other flags.
RunSettings settings_of(const Flags& flags) {
  return {{"--model", flags.model},
          {"--epochs", std::to_string(flags.epochs)},
          {"--batch-size", std::to_string(flags.batch_size)},
          {"--lr", std::format("{:g}", flags.lr)},
          {"--seed", std::to_string(flags.seed)},
          {"--bf16", flags.bf16 ? "on" : "off"}};
}

// 4. Training. The learning rate rises to its peak and then falls to almost nothing. The Trainer
// writes checkpoints, logs and a report as it goes, and the model at the end. It shows the scores
// on the test set after each epoch, but nothing is chosen by them.
fs::path train_and_save(const Flags& flags, const data::TensorDataset& test_set) {
  const data::TensorDataset set = data::read_mnist(flags.data, data::Split::Train);
  const mnist::Sizes sizes = mnist::sizes_of(set);
  require_fit(sizes, test_set);
  manual_seed(flags.seed);
  Classifier model(flags.model, sizes);
  measure_pixels(model, set);

  data::DataLoader batches(set, {.batch_size = flags.batch_size, .shuffle = true});
  data::DataLoader test_batches(test_set, {.batch_size = 64});
  optim::Adam adam(model.parameters());
  optim::OneCycleLR schedule(adam, flags.lr, flags.epochs * batches.size());
  Trainer trainer(model, adam,
                  {.epochs = flags.epochs,
                   .step_schedule = &schedule,
                   .folder = flags.out,
                   .resume = flags.resume,
                   .settings = settings_of(flags),
                   .checkpoint_steps = flags.checkpoint_steps,
                   .title = flags.model + " on " + describe(sizes),
                   .class_names = mnist::class_names(flags.data)});

  if (distributed::rank() == 0) {
    std::println("training {} on {} {}", flags.model, set.size(), describe(sizes));
  }
  trainer.fit(batches, test_batches);
  const RunPaths files{flags.out};
#ifdef SPOOL_HAS_ONNX
  // For other runtimes. It takes any number of images, as raw pixel values in float32.
  if (distributed::rank() == 0) {
    io::save_onnx(model, zeros(set.inputs().shape().replaced(0, 1)), files.folder / "model.onnx");
  }
#endif
  return files.model;
}

// 5. Loading. A file is tensors by name; look at them to see which model to build, then fill it.
Classifier load(const fs::path& file) {
  const StateDict state = io::load(file);
  const auto sizes = state.find("sizes");
  const std::string name = state.empty() ? "" : state.begin()->first;
  const std::string model_name = name.substr(0, name.find('.'));
  if (!kModels.contains(model_name) || sizes == state.end() || sizes->second.numel() != 3) {
    throw Error("'" + file.string() + "' was not saved by this example");
  }
  const std::vector<int64_t> numbers = sizes->second.to_vector<int64_t>();
  Classifier model(model_name, {numbers[0], numbers[1], numbers[2]});
  model.load_state_dict(state);
  return model;
}

void add_flags(CLI::App& app, Flags& flags) {
  const auto positive = CLI::Range(1, 1'000'000'000).description("");
  app.option_defaults()->always_capture_default();
  app.add_option("--data", flags.data, "A folder of MNIST-style IDX files")->type_name("DIR");
  app.add_option("--out", flags.out, "Where to save model.spool and the rest")->type_name("DIR");
  app.add_option("--model", flags.model, "Which model to train")->check(CLI::IsMember(kModels));
  app.add_option("--epochs", flags.epochs, "Passes over the training set")->check(positive);
  app.add_option("--batch-size", flags.batch_size, "Images per training step")->check(positive);
  app.add_option("--lr", flags.lr, "The peak learning rate");
  app.add_option("--seed", flags.seed, "Decides the first weights, the shuffling and dropout");
  app.add_option("--threads", flags.threads, "Compute threads; results do not depend on them");
  app.add_flag("--bf16", flags.bf16, "Mixed precision: large products round to bfloat16");
  app.add_flag("--resume", flags.resume, "Go on from the last checkpoint in the --out folder");
  app.add_option("--checkpoint-steps", flags.checkpoint_steps, "Also save one every so many steps")
      ->check(positive);
  app.add_option("--predict", flags.predict, "Only test a saved model")->type_name("FILE.spool");
}

}  // namespace

int main(int argc, char** argv) try {
  distributed::init();  // Under mpirun, the Trainer now shares each batch among the ranks.
  Flags flags;
  CLI::App app("Trains an image classifier, saves it, loads it again and tests it.", "mnist");
  add_flags(app, flags);
  CLI11_PARSE(app, argc, argv);
  if (flags.out.empty()) throw Error("--out names no folder");
  set_num_threads(flags.threads);
  if (flags.bf16) set_matmul_precision(Precision::BFloat16);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // Keeps our lines in order with the progress lines.

  const data::TensorDataset test_set = data::read_mnist(flags.data, data::Split::Test);
  const fs::path file = flags.predict ? fs::path(*flags.predict) : train_and_save(flags, test_set);
  if (distributed::rank() != 0) return 0;
  if (!flags.predict) std::println("saved {}", file.string());
  Classifier model = load(file);
  require_fit(model.sizes, test_set);
  std::println("test accuracy: {:.4f}", mnist::accuracy(model, test_set));
  return 0;
} catch (const Interrupted& pause) {
  if (distributed::rank() == 0)
    std::println(stderr, "mnist: {}. Add --resume to go on.", pause.what());
  return 130;
} catch (const std::exception& error) {
  std::println(stderr, "mnist: {}", error.what());
  return 1;
}
