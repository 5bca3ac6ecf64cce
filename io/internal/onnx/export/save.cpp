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
Tensor probe(const Tensor& example, std::optional<int64_t> axis, int64_t size, int64_t run) {
  Tensor x = clone(example);
  if (axis) x = index_select(x, *axis, (arange(size) + run) % x.size(*axis));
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

// Runs a model as often as it takes to find its graph.
class Exporter {
 public:
  Exporter(nn::Module& model, const OnnxForward& forward, const std::vector<Tensor>& examples,
           const OnnxExportOptions& options)
      : model_(model),
        forward_(forward),
        examples_(examples),
        input_names_(names_for("input", options.input_names, examples.size())),
        output_names_(options.output_names),
        axes_(batch_axes_of(examples, options)),
        batch_(batch_of(examples, axes_, input_names_)) {}

  onnx::Graph graph() && {
    const Borrowed borrowed(model_);
    const NoGrad no_grad;
    const bool is_dynamic = !batch_.sizes.empty();
    for (const int64_t size : is_dynamic ? batch_.sizes : List(2)) record(size);
    output_names_ = names_for("output", output_names_, recordings_[0].results.size());
    onnx::Graph graph = generalize(recordings_, batch_, output_names_);
    for (std::size_t i = 0; i < examples_.size(); ++i)
      graph.inputs.push_back(port_of(input_names_[i], examples_[i], axes_[i]));
    check_names_differ(graph);
    if (is_dynamic && !takes_same_course_on_one()) check_results_on_one(graph);
    return graph;
  }

 private:
  // For the next run. Inputs without a batch axis ignore `size`.
  std::vector<Tensor> probes(int64_t size) const {
    std::vector<Tensor> inputs;
    inputs.reserve(examples_.size());
    for (std::size_t i = 0; i < examples_.size(); ++i)
      inputs.push_back(probe(examples_[i], axes_[i], size, std::ssize(recordings_)));
    return inputs;
  }

  void record(int64_t size) {
    const auto explained = [&](const std::vector<Tensor>& inputs) {
      try {
        return forward_(inputs);
      } catch (const Error& error) {
        if (batch_.sizes.empty()) throw;
        fail("with a batch of {}: {}. If the model takes only the example's size, pass {}", size,
             error.what(), onnx::kFixedBatchOption);
      }
    };
    recordings_.push_back(onnx::trace(model_, explained, probes(size), input_names_));
  }

  bool takes_same_course_on_one() try {
    record(1);
    batch_.sizes.push_back(1);
    generalize(recordings_, batch_, output_names_);
    return true;
  } catch (const std::exception&) {
    return false;
  }

  // Ops such as einsum and tile take a short cut past an axis of size one, to the same result.
  void check_results_on_one(const onnx::Graph& graph) const {
    std::vector<Tensor> expected;
    try {
      expected = forward_(probes(1));
    } catch (const std::exception&) {
      return;  // The model takes no such batch, so there is nothing to differ from.
    }
    try {
      check_gives(graph, probes(1), expected);
    } catch (const Error& error) {
      fail(
          "the graph of larger batches would be wrong for a batch of one: {}. Give squeeze() its "
          "axes, which must not include the batch, and do not branch on the batch size; or pass {}",
          error.what(), onnx::kFixedBatchOption);
    }
  }

  nn::Module& model_;
  const OnnxForward& forward_;
  const std::vector<Tensor>& examples_;
  std::vector<std::string> input_names_, output_names_;
  Axes axes_;
  onnx::Batch batch_;
  std::vector<onnx::Recording> recordings_;
};

}  // namespace

void save_onnx(nn::Module& model, const OnnxForward& forward, const std::vector<Tensor>& examples,
               const std::filesystem::path& path, const OnnxExportOptions& options) {
  naming_file("cannot export", path,
              [&] { write_graph(Exporter(model, forward, examples, options).graph(), path); });
}

void save_onnx(nn::Layer& model, const Tensor& example, const std::filesystem::path& path,
               const OnnxExportOptions& options) {
  const auto forward = [&](const std::vector<Tensor>& inputs) {
    return std::vector{model(inputs[0])};
  };
  save_onnx(model, forward, {example}, path, options);
}

}  // namespace spool::io
