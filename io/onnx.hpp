#pragma once

// ONNX import and export. This is an optional component: link spool::onnx to use it.

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <spool/nn/module.hpp>
#include <string>
#include <variant>
#include <vector>

namespace spool::io {

namespace onnx {
struct Program;
}  // namespace onnx

/// An input or an output of an ONNX model, as its file declares it.
struct OnnxPort {
  /// A number, or the name of a size that may vary. That name may be empty.
  using Size = std::variant<int64_t, std::string>;

  std::string name;                             ///< What the graph calls it.
  DType dtype = DType::Float32;                 ///< Of its elements.
  std::optional<std::vector<Size>> shape = {};  ///< None if even the number of axes may vary.
};

/// Describes a port, as in "image: float32 [batch, 3, 32, 32]".
std::string to_string(const OnnxPort& port);

/// An imported model. Its weights are parameters and buffers under the names that the file gives
/// them. It starts in the mode that it was exported in, which is nearly always eval.
class OnnxModel : public nn::Layer {
 public:
  /// What the model takes, in order. Weights that an old file lists as inputs are not among them.
  const std::vector<OnnxPort>& inputs() const;
  /// What the model gives, in order.
  const std::vector<OnnxPort>& outputs() const;

  /// Runs a model with one input and one output.
  Tensor forward(const Tensor& x) override;
  /// Runs any model: takes a tensor for each of inputs(), and gives one for each of outputs().
  std::vector<Tensor> run(const std::vector<Tensor>& inputs);

 protected:
  std::unique_ptr<Module> rebuild() const override;
  bool depends_on_mode() const override;

 private:
  friend OnnxModel load_onnx(const std::filesystem::path& path);
  explicit OnnxModel(std::shared_ptr<const onnx::Program> program);
  std::vector<Tensor> evaluate(const std::vector<Tensor>& inputs) const;

  std::shared_ptr<const onnx::Program> program_;
  std::vector<const Tensor*> weights_;  // Registered ones, or else the program's own constants.
};

/// Imports a model. If it has operators, attributes or dtypes that Spool lacks, this throws one
/// error that lists them all. External weights are read only from within the model's folder.
OnnxModel load_onnx(const std::filesystem::path& path);

/// The tensor in a TensorProto file, as the .pb files of ONNX's test cases are.
Tensor load_onnx_tensor(const std::filesystem::path& path);

/// Options of save_onnx().
struct OnnxExportOptions {
  /// Whether the file takes batches of any size. If not, it takes only the examples' shapes.
  bool dynamic_batch = true;
  /// For each input, the axis that counts the batch, or `{}` if none does. By default the first.
  std::vector<std::optional<int64_t>> batch_axes = {};
  std::vector<std::string> input_names = {};   ///< By default "input", or "input_0" and so on.
  std::vector<std::string> output_names = {};  ///< By default "output", or "output_0" and so on.
};

/// Exports what `model` computes in eval mode from inputs like `example`, by running it a few
/// times. If an op has no ONNX form, or the runs do not come to one graph, this throws and says
/// which. Whatever happens, `path` holds the whole of either the old file or the new one.
void save_onnx(nn::Layer& model, const Tensor& example, const std::filesystem::path& path,
               const OnnxExportOptions& options = {});

/// Calls a module on a list of inputs, and lists its outputs.
using OnnxForward = std::function<std::vector<Tensor>(const std::vector<Tensor>& inputs)>;

/// The same for any module, which `forward` calls.
void save_onnx(nn::Module& model, const OnnxForward& forward, const std::vector<Tensor>& examples,
               const std::filesystem::path& path, const OnnxExportOptions& options = {});

}  // namespace spool::io
