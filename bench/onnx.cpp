// Spool's side of peers/onnx_peers.py.

#include <chrono>
#include <iostream>
#include <spool/io/onnx.hpp>
#include <spool/spool.hpp>

#include "../tests/io/onnx_forwards.hpp"
#include "workloads.hpp"

using namespace spool;
namespace fs = std::filesystem;

namespace {

constexpr int64_t kOtherBatch = 5;  // Is none of the sizes that an export traces at.

// A model in training on one batch.
struct Trainee {
  Trainee(const bench::Workload& workload, nn::Layer& model)
      : model(model),
        batch(bench::draw_batch(workload)),
        optimizer(bench::make_optimizer(workload, model)) {
    model.train();
  }

  double step() const {
    optimizer->zero_grad();
    const Tensor loss = cross_entropy(model(batch.input), batch.target);
    loss.backward();
    optimizer->step();
    return loss.item<double>();
  }

  nn::Layer& model;
  data::Batch batch;
  std::unique_ptr<optim::Optimizer> optimizer;
};

void save_case(const Tensor& input, const std::vector<Tensor>& outputs, const fs::path& path) {
  StateDict tensors{{"input", input}};
  for (const Tensor& output : outputs) tensors.emplace(std::to_string(tensors.size() - 1), output);
  io::save(tensors, path);
}

void export_workload(const bench::Workload& workload, const fs::path& folder) {
  const std::unique_ptr<nn::Layer> model = workload.make_model();
  const Trainee trainee(workload, *model);
  for (int step = 0; step < 3; ++step) trainee.step();  // Moves the running statistics too.
  io::save_onnx(*model, trainee.batch.input, folder / (workload.name + ".onnx"));
  model->eval();
  const Tensor input = slice(bench::draw_batch(workload).input, 0, 0, kOtherBatch);
  save_case(input, {(*model)(input)}, folder / (workload.name + ".npz"));
}

void export_forwards(const fs::path& folder) {
  for (test::Forward& forward : test::forwards()) {
    const auto run = [&](const test::Results& inputs) { return forward.run(inputs); };
    io::save_onnx(forward, run, {test::Forward::input(1)}, folder / (forward.name + ".onnx"));
    const Tensor input = test::Forward::input(kOtherBatch);
    save_case(input, run({input}), folder / (forward.name + ".npz"));
  }
}

// Prints how far the output is from the one beside the model.
void match(fs::path file) {
  io::OnnxModel model = io::load_onnx(file);
  const StateDict given = io::load(file.replace_extension(".npz"));
  const Tensor output = model(given.at("input"));
  if (output.shape() != given.at("0").shape()) throw Error("the output has another shape");
  std::cout << max(abs(output - given.at("0"))).item<double>() << '\n';
}

// Prints the loss before and after tuning.
void tune(const bench::Workload& workload, const fs::path& file) {
  io::OnnxModel model = io::load_onnx(file);
  const Trainee trainee(workload, model);
  std::cout << trainee.step();
  for (int step = 0; step < 18; ++step) trainee.step();
  std::cout << ' ' << trainee.step() << '\n';
}

// Prints the median milliseconds per step of the native and of the imported model, taken in turn.
void time_steps(const bench::Workload& workload, const fs::path& file) {
  using Clock = std::chrono::steady_clock;
  const std::unique_ptr<nn::Layer> native = workload.make_model();
  io::OnnxModel imported = io::load_onnx(file);
  const std::array trainees{Trainee(workload, *native), Trainee(workload, imported)};
  std::array<std::vector<double>, 2> times;
  for (int turn = 0; turn < 2 * 21; ++turn) {
    const auto start = Clock::now();
    trainees[turn % 2].step();
    times[turn % 2].push_back(
        std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  for (std::vector<double>& each : times) {
    std::ranges::sort(each);
    std::cout << each[each.size() / 2] << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> args(argv + 1, argv + argc);
  if (args.size() != 3) throw Error("usage: spool_onnx_peer export|match|tune|time NAME PATH");
  if (args[0] == "match") return match(args[2]), 0;
  if (args[1] == "ops") return export_forwards(args[2]), 0;
  const auto workload = std::ranges::find(bench::workloads(), args[1], &bench::Workload::name);
  if (workload == bench::workloads().end()) throw Error("there is no workload '" + args[1] + "'");
  if (args[0] == "export") export_workload(*workload, args[2]);
  if (args[0] == "tune") tune(*workload, args[2]);
  if (args[0] == "time") time_steps(*workload, args[2]);
  return 0;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
