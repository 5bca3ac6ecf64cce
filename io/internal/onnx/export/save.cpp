#include <spool/core/internal/files.hpp>
#include <spool/io/internal/onnx/export/recording.hpp>
#include <spool/ops/ops.hpp>

namespace spool::io {
namespace {

using onnx::List;
using Axes = std::vector<std::optional<int64_t>>;

// Puts a model in eval mode for a while. An export leaves no trace on a seeded run around it.
class Borrowed {
 public:
  explicit Borrowed(nn::Module& model) {
    for (const auto& [name, module] : model.named_modules())
      modes_.emplace_back(module, module->is_training());
    model.eval();
  }
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;
  ~Borrowed() {
    for (const auto& [module, training] : modes_) module->train(training);  // Parents come first.
    default_generator().set_state(random_);
  }

 private:
  std::vector<std::pair<nn::Module*, bool>> modes_;
  RandomStream random_ = default_generator().state();
};

std::vector<std::string> names_for(std::string_view kind, std::vector<std::string> names,
                                   std::size_t count) {
  check(count > 0, "the model has no {}", kind);
  check(names.empty() || names.size() == count, "there are {} {} names for {} {}s", names.size(),
        kind, count, kind);
  while (names.size() < count) {
    names.push_back(count == 1 ? std::string(kind) : format_message("{}_{}", kind, names.size()));
  }
  return names;
}

// Each example's batch axis, counted from the start.
Axes batch_axes_of(const std::vector<Tensor>& examples, const OnnxExportOptions& options) {
  Axes axes = options.batch_axes;
  check(axes.empty() || axes.size() == examples.size(), "there are {} batch_axes for {} inputs",
        axes.size(), examples.size());
  if (!options.dynamic_batch) return Axes(examples.size());
  for (std::size_t i = axes.size(); i < examples.size(); ++i) {
    axes.push_back(examples[i].dim() > 0 ? std::optional<int64_t>(0) : std::nullopt);
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (axes[i]) axes[i] = normalize_axis("batch_axes", *axes[i], examples[i].dim());
  }
  return axes;
}

onnx::Batch batch_of(const std::vector<Tensor>& examples, const Axes& axes,
                     const std::vector<std::string>& names) {
  onnx::Batch batch;
  int64_t size = 0;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (!axes[i]) continue;
    const int64_t own = examples[i].size(*axes[i]);
    check(own > 0, "the example of {} is an empty batch", names[i]);
    check(size == 0 || own == size,
          "{} has a batch of {}, but {} one of {}; batch_axes can say which inputs have none",
          batch.input, size, names[i], own);
    size = own;
    // Two sizes show how a shape grows, and a third that it keeps to that. One would be ambiguous,
    // since an axis of that size also broadcasts and squeezes.
    batch = {names[i], *axes[i], {2, 3, std::max<int64_t>(size, 7)}};
  }
  return batch;
}

// An input like `example`. Its values differ in each `run`, so that a graph which has some of them
// built in differs too. Integers may be indices, so they keep to the example's values.
Tensor probe(const Tensor& example, std::optional<int64_t> axis, const List& sizes, int64_t run) {
  Tensor x = clone(example);
  if (axis) x = index_select(x, *axis, (arange(sizes[run]) + run) % x.size(*axis));
  if (run == 0 || x.numel() == 0) return x;
  if (!is_floating(x.dtype())) return run == 1 ? clone(broadcast_to(min(example), x.shape())) : x;
  Generator generator(run);
  return (x + rand(x.shape(), {&generator, x.dtype()})) / 2;
}

OnnxPort port_of(const std::string& name, const Tensor& example,
                 std::optional<int64_t> batch_axis) {
  std::vector<OnnxPort::Size> shape(example.shape().begin(), example.shape().end());
  if (batch_axis) shape[*batch_axis] = "batch";
  return {name, example.dtype(), shape};
}

void check_names_differ(const onnx::Graph& graph) {
  std::set<std::string_view> taken{""};
  for (const onnx::Weight& weight : graph.weights) taken.insert(weight.name);
  for (const auto* ports : {&graph.inputs, &graph.outputs}) {
    for (const OnnxPort& port : *ports) {
      check(!port.name.starts_with('/') && taken.insert(port.name).second,
            "an input or output cannot be called '{}'; give it another in input_names or "
            "output_names",
            port.name);
    }
  }
}

onnx::Graph graph_of(nn::Module& model, const OnnxForward& forward,
                     const std::vector<Tensor>& examples, const OnnxExportOptions& options) {
  const std::vector<std::string> names = names_for("input", options.input_names, examples.size());
  const Axes axes = batch_axes_of(examples, options);
  const onnx::Batch batch = batch_of(examples, axes, names);
  const Borrowed borrowed(model);
  const NoGrad no_grad;

  std::vector<onnx::Recording> recordings;
  for (int64_t run = 0; run < std::max<int64_t>(std::ssize(batch.sizes), 2); ++run) {
    std::vector<Tensor> inputs;
    inputs.reserve(examples.size());
    for (std::size_t i = 0; i < examples.size(); ++i)
      inputs.push_back(probe(examples[i], axes[i], batch.sizes, run));
    const auto explained = [&](const std::vector<Tensor>& given) {
      try {
        return forward(given);
      } catch (const Error& error) {
        if (batch.sizes.empty()) throw;
        fail(
            "with a batch of {}: {}. If the model takes only the example's size, pass "
            "{{.dynamic_batch = false}}",
            batch.sizes[run], error.what());
      }
    };
    recordings.push_back(onnx::trace(model, explained, inputs, names));
  }

  onnx::Graph graph = generalize(
      recordings, batch, names_for("output", options.output_names, recordings[0].results.size()));
  for (std::size_t i = 0; i < examples.size(); ++i)
    graph.inputs.push_back(port_of(names[i], examples[i], axes[i]));
  check_names_differ(graph);
  return graph;
}

}  // namespace

void save_onnx(nn::Module& model, const OnnxForward& forward, const std::vector<Tensor>& examples,
               const std::filesystem::path& path, const OnnxExportOptions& options) {
  naming_file("cannot export", path,
              [&] { write_graph(graph_of(model, forward, examples, options), path); });
}

void save_onnx(nn::Layer& model, const Tensor& example, const std::filesystem::path& path,
               const OnnxExportOptions& options) {
  const auto forward = [&](const std::vector<Tensor>& inputs) {
    return std::vector{model(inputs[0])};
  };
  save_onnx(model, forward, {example}, path, options);
}

}  // namespace spool::io
