#include <ranges>
#include <spool/core/internal/files.hpp>
#include <spool/io/internal/onnx/import/program.hpp>

namespace spool::io {
namespace {

using onnx::Role;
using onnx::Weight;

// Far above any real model. A module compares each new name with all those that it has.
constexpr int64_t kMaxNamedWeights = 20'000;

// Holds the weights whose names begin with its own. Registering "a.b.weight" as a path of these
// gives the state dictionary the very names that the file has.
class Scope : public nn::Module {
 public:
  Tensor& hold(const std::string& name, const Weight& weight) {
    const Tensor value = detach(weight.value);
    return weight.role == Role::Parameter ? parameter(name, value) : buffer(name, value);
  }
  Scope& open(const std::string& name) { return child(name, Scope()); }
};

// The parts of each weight's path: none for a constant, and one, with underscores for its dots, if
// its name is no usable path.
std::vector<std::vector<std::string>> paths_of(const std::vector<Weight>& weights) {
  constexpr std::size_t kDeepest = 32;
  std::set<std::string> taken;
  for (const Weight& weight : weights) {
    if (weight.role != Role::Constant) taken.insert(weight.name);
  }
  check(std::ssize(taken) <= kMaxNamedWeights, "the model has {} weights; at most {} are supported",
        taken.size(), kMaxNamedWeights);
  const auto is_scope = [&](const std::string& name) {
    const auto next = taken.lower_bound(name + '.');
    return next != taken.end() && next->starts_with(name + '.');
  };

  std::vector<std::vector<std::string>> paths;
  for (const Weight& weight : weights) {
    std::vector<std::string>& path = paths.emplace_back();
    if (weight.role == Role::Constant) continue;
    for (const auto part : std::views::split(weight.name, '.'))
      path.emplace_back(part.begin(), part.end());
    if (path.size() <= kDeepest && !std::ranges::contains(path, "") && !is_scope(weight.name))
      continue;
    std::string flat = onnx::listed(path, "_");
    while (is_scope(flat) || !taken.insert(flat).second) flat += '_';
    path = {flat};
  }
  return paths;
}

// Floats of any width pass, since Module::to may have converted the weights.
Tensor checked_input(const OnnxPort& port, const Tensor& x) {
  check(x.defined(), "the input '{}' is an undefined tensor", port.name);
  bool fits = x.dtype() == port.dtype || (is_floating(x.dtype()) && is_floating(port.dtype)) ||
              (is_integer(x.dtype()) && port.dtype == DType::Int64);
  if (port.shape) {
    fits &= std::ranges::equal(*port.shape, x.shape(), [](const auto& declared, int64_t size) {
      return declared.index() != 0 || std::get<int64_t>(declared) == size;
    });
  }
  check(fits, "the model takes {}, but was given {} {}", port, x.dtype(), x.shape());
  return is_integer(x.dtype()) ? cast(x, port.dtype) : x;
}

}  // namespace

OnnxModel::OnnxModel(std::shared_ptr<const onnx::Program> program) : program_(std::move(program)) {
  std::map<std::pair<const Scope*, std::string>, Scope*> scopes;
  const auto paths = paths_of(program_->weights);
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const Weight& weight = program_->weights[i];
    Scope* scope = nullptr;  // Stands for this module.
    for (std::size_t depth = 0; depth + 1 < paths[i].size(); ++depth) {
      const std::string& name = paths[i][depth];
      Scope*& inner = scopes[{scope, name}];
      if (inner == nullptr) inner = scope != nullptr ? &scope->open(name) : &child(name, Scope());
      scope = inner;
    }
    if (paths[i].empty()) {
      weights_.push_back(&weight.value);
    } else if (scope != nullptr) {
      weights_.push_back(&scope->hold(paths[i].back(), weight));
    } else if (weight.role == onnx::Role::Parameter) {
      weights_.push_back(&parameter(paths[i].back(), detach(weight.value)));
    } else {
      weights_.push_back(&buffer(paths[i].back(), detach(weight.value)));
    }
  }
  train(program_->trains);
}

const std::vector<OnnxPort>& OnnxModel::inputs() const { return program_->inputs; }

const std::vector<OnnxPort>& OnnxModel::outputs() const { return program_->outputs; }

Tensor OnnxModel::forward(const Tensor& x) {
  check(inputs().size() == 1 && outputs().size() == 1,
        "the model has {} inputs and {} outputs; call run() with a list of tensors",
        inputs().size(), outputs().size());
  return evaluate({x})[0];
}

std::vector<Tensor> OnnxModel::run(const std::vector<Tensor>& inputs) {
  return call([&] { return evaluate(inputs); }, inputs);
}

std::vector<Tensor> OnnxModel::evaluate(const std::vector<Tensor>& inputs) const {
  const std::vector<OnnxPort>& ports = program_->inputs;
  check(inputs.size() == ports.size(), "the model takes {} inputs, but was given {}", ports.size(),
        inputs.size());
  std::vector<Tensor> checked(ports.size());
  std::ranges::transform(ports, inputs, checked.begin(), checked_input);
  return program_->run(weights_, checked, is_training());
}

std::unique_ptr<nn::Module> OnnxModel::rebuild() const {
  return std::make_unique<OnnxModel>(OnnxModel(program_));
}

bool OnnxModel::depends_on_mode() const {
  return std::ranges::any_of(program_->steps, &onnx::Step::follows_mode);
}

OnnxModel load_onnx(const std::filesystem::path& path) {
  std::optional<OnnxModel> model;
  naming_file("cannot load", path, [&] {
    model.emplace(OnnxModel(std::make_shared<onnx::Program>(onnx::read_graph(path))));
  });
  return *std::move(model);
}

}  // namespace spool::io
