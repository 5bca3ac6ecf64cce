// Describes an ONNX model and runs it, or checks the importer against ONNX's own test cases.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <spool/io/onnx.hpp>
#include <spool/spool.hpp>

#include "onnx_cases.hpp"

using namespace spool;
namespace fs = std::filesystem;

namespace {

void describe(const io::OnnxModel& model) {
  for (const io::OnnxPort& port : model.inputs())
    std::cout << "input   " << to_string(port) << '\n';
  for (const io::OnnxPort& port : model.outputs())
    std::cout << "output  " << to_string(port) << '\n';
  int64_t parameters = 0;
  int64_t bytes = 0;
  for (const Tensor& parameter : model.parameters()) {
    parameters += parameter.numel();
    bytes += parameter.numel() * size_of(parameter.dtype());
  }
  std::cout << "size    " << parameters << " parameters in " << model.parameters().size()
            << " tensors, " << bytes << " bytes\n";
}

std::vector<Tensor> load_inputs(const io::OnnxModel& model, const std::vector<fs::path>& files) {
  std::vector<Tensor> inputs;
  for (const fs::path& file : files) {
    const Tensor x = io::load_tensor(file);
    // NumPy makes float64 unless told otherwise, and few models take that.
    const DType wanted =
        inputs.size() < model.inputs().size() ? model.inputs()[inputs.size()].dtype : x.dtype();
    inputs.push_back(is_floating(x.dtype()) && is_floating(wanted) ? cast(x, wanted) : x);
  }
  return inputs;
}

void run(io::OnnxModel& model, const std::vector<fs::path>& files,
         const std::vector<fs::path>& destinations) {
  if (destinations.size() > model.outputs().size())
    throw Error("there are more --output files than outputs");
  const NoGrad no_grad;
  const std::vector<Tensor> outputs = model.run(load_inputs(model, files));
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    std::cout << '\n'
              << model.outputs()[i].name << ' ' << outputs[i].shape() << '\n'
              << outputs[i] << '\n';
    if (i < destinations.size()) io::save(outputs[i], destinations[i]);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  fs::path file;
  fs::path cases;
  std::vector<fs::path> inputs;
  std::vector<fs::path> outputs;
  bool verbose = false;
  CLI::App app("Describes an ONNX model and runs it, or checks ONNX test cases.", "onnx");
  auto* model_option = app.add_option("model", file, "The .onnx file");
  app.add_option("inputs", inputs, "A .npy file for each of the model's inputs, in their order");
  app.add_option("--output", outputs, "Save the outputs in these .npy files too");
  auto* check_option =
      app.add_option("--check", cases, "Run every folder of test cases under this one");
  check_option->check(CLI::ExistingDirectory)->excludes(model_option);
  app.add_flag("--verbose", verbose, "Also say why each refused case is")->needs(check_option);
  CLI11_PARSE(app, argc, argv);

  if (!cases.empty()) return onnx_cases::check_all(cases, verbose) ? 0 : 1;
  if (file.empty()) throw Error("give a model, or --check and a folder; --help says more");
  io::OnnxModel model = io::load_onnx(file);
  describe(model);
  if (!inputs.empty() || !outputs.empty() || model.inputs().empty()) run(model, inputs, outputs);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "onnx: " << error.what() << '\n';
  return 1;
}
