#include <algorithm>
#include <array>
#include <map>
#include <ostream>
#include <spool/core/internal/check.hpp>
#include <spool/nn/summary.hpp>

namespace spool::nn {
namespace {

using Shapes = std::map<const Module*, std::string>;

// Puts a model in eval mode and notes its modules' first outputs, for a scope.
class Probe {
 public:
  Probe(Module& model, Shapes& shapes) {
    const auto note = [&shapes](Module& module, const Tensors& /*inputs*/, Tensors& outputs) {
      std::string text;
      for (const Tensor& output : outputs) {
        if (output.defined())
          text.append(text.empty() ? "" : " ").append(to_string(output.shape()));
      }
      shapes.emplace(&module, text);
    };
    for (const auto& [path, module] : model.named_modules()) {
      watched_.push_back({module, module->is_training(), module->register_forward_hook(note)});
    }
    model.eval();
  }
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  ~Probe() {
    for (Watched& each : watched_) {  // Parents come first, so children keep modes of their own.
      each.module->train(each.was_training);
      each.hook.remove();
    }
  }

 private:
  struct Watched {
    Module* module;
    bool was_training;
    HookHandle hook;
  };
  std::vector<Watched> watched_;
};

std::string with_commas(int64_t number) {
  if (number < 1000) return std::to_string(number);
  return format_message("{},{:03}", with_commas(number / 1000), number % 1000);
}

int64_t count_parameters(const Module& module, bool only_trainable = false) {
  int64_t count = 0;
  for (const Tensor& parameter : module.parameters()) {
    if (!only_trainable || parameter.requires_grad()) count += parameter.numel();
  }
  return count;
}

std::string table(const Module& model, const Shapes& shapes) {
  using Row = std::array<std::string, 3>;
  std::vector<Row> rows{{"module", shapes.empty() ? "" : "output", "parameters"}};
  for (const auto& [path, module] : model.named_modules()) {
    const std::string indent(2 * (std::ranges::count(path, '.') + 1), ' ');
    const std::string name = path.substr(path.find_last_of('.') + 1);
    const int64_t count = count_parameters(*module);
    rows.push_back({(path.empty() ? "" : indent + name + ": ") + module->type_name(),
                    shapes.contains(module) ? shapes.at(module) : "",
                    count > 0 ? with_commas(count) : ""});
  }
  std::array<std::size_t, 3> widths{};
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    text += format_message("{:<{}}  {:<{}}  {:>{}}", row[0], widths[0], row[1], widths[1], row[2],
                           widths[2]);
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text + format_message("{} parameters, {} trainable\n",
                               with_commas(count_parameters(model)),
                               with_commas(count_parameters(model, /*only_trainable=*/true)));
}

}  // namespace

std::string summary(Module& model, const std::function<void()>& run) {
  Shapes shapes;
  const Probe probe(model, shapes);
  const NoGrad unrecorded;
  run();
  return table(model, shapes);
}

std::string summary(Layer& model, const Tensor& input) {
  return summary(model, [&] { model(input); });
}

std::ostream& operator<<(std::ostream& stream, const Module& model) {
  return stream << table(model, {});
}

}  // namespace spool::nn
