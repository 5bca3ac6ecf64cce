#pragma once

// Runs test cases in the layout that ONNX ships them in: a folder has model.onnx, and each
// test_data_set_N in it has input_N.pb and output_N.pb.

#include <iostream>
#include <set>
#include <spool/io/onnx.hpp>
#include <spool/spool.hpp>
#include <sstream>

namespace onnx_cases {

using namespace spool;
namespace fs = std::filesystem;

inline std::vector<Tensor> load_numbered(const fs::path& folder, const std::string& kind) {
  std::vector<Tensor> tensors;
  const auto next = [&] { return folder / (kind + '_' + std::to_string(tensors.size()) + ".pb"); };
  while (fs::exists(next())) tensors.push_back(io::load_onnx_tensor(next()));
  return tensors;
}

/// Throws unless the two agree within the tolerances of ONNX's own runner.
inline void compare(const std::string& name, const Tensor& actual, const Tensor& expected) {
  const double rtol = expected.dtype() == DType::BFloat16 ? 0x1p-6 : 1e-3;
  std::ostringstream problem;
  if (actual.dtype() != expected.dtype() || actual.shape() != expected.shape()) {
    problem << " is " << actual.dtype() << ' ' << actual.shape() << ", not " << expected.dtype()
            << ' ' << expected.shape();
  } else if (const Tensor a = cast(actual, DType::Float64), b = cast(expected, DType::Float64);
             is_floating(actual.dtype()) ? !allclose(a, b, rtol, 1e-7, true)
                                         : any(actual != expected).item<bool>()) {
    problem << " is off by up to " << max(abs(a - b));
  }
  if (!problem.view().empty()) throw Error("output " + name + problem.str());
}

struct Case {
  explicit Case(const fs::path& folder) : model(io::load_onnx(folder / "model.onnx")) {
    for (const fs::path& data : fs::directory_iterator(folder)) {
      if (!data.filename().string().starts_with("test_data_set")) continue;
      data_sets.emplace_back(load_numbered(data, "input"), load_numbered(data, "output"));
    }
    if (data_sets.empty()) throw Error("it has no test_data_set folder");
  }

  /// Throws if a result is wrong.
  void run() {
    for (const auto& [inputs, expected] : data_sets) {
      const std::vector<Tensor> actual = model.run(inputs);
      if (actual.size() != expected.size()) throw Error("the number of outputs differs");
      for (std::size_t i = 0; i < actual.size(); ++i)
        compare(model.outputs()[i].name, actual[i], expected[i]);
    }
  }

  io::OnnxModel model;
  std::vector<std::pair<std::vector<Tensor>, std::vector<Tensor>>> data_sets;
};

/// Says whether no case is wrong. One that loads and then throws is wrong, and not refused.
inline bool check_all(const fs::path& root, bool verbose) {
  std::set<fs::path> folders;
  for (const fs::path& file :
       fs::recursive_directory_iterator(root, fs::directory_options::follow_directory_symlink)) {
    if (file.filename() == "model.onnx") folders.insert(file.parent_path());
  }
  if (folders.empty()) throw Error("there is no model.onnx under '" + root.string() + "'");

  const NoGrad no_grad;
  int passed = 0;
  int wrong = 0;
  int refused = 0;
  for (const fs::path& folder : folders) {
    std::optional<Case> loaded;
    try {
      loaded.emplace(folder).run();
      ++passed;
    } catch (const std::exception& error) {
      ++(loaded ? wrong : refused);
      if (!loaded && !verbose) continue;
      std::cout << (loaded ? "wrong: " : "refused: ") << folder.string() << ": " << error.what()
                << '\n';
    }
  }
  std::cout << passed << " passed, " << wrong << " wrong, " << refused << " refused\n";
  return wrong == 0;
}

}  // namespace onnx_cases
