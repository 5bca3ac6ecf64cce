#include <spool/kernels/copy.hpp>
#include <spool/kernels/map.hpp>
#include <spool/nn/internal/load.hpp>
#include <spool/nn/internal/tree.hpp>
#include <spool/optim/internal/update_pass.hpp>
#include <spool/optim/weight_average.hpp>
#include <unordered_map>

namespace spool::optim {

WeightAverage::WeightAverage(const nn::Module& model, const WeightAverageOptions& options)
    : decay_(options.decay.value_or(0)), is_even_(!options.decay) {
  settings();
  using Tree = nn::detail::Tree;
  std::unordered_map<const TensorImpl*, std::size_t> positions;
  for (const Tree::Kind kind : {Tree::Kind::Parameter, Tree::Kind::Buffer}) {
    for (const auto& [name, tensor] : Tree::tensors(model, {kind})) {
      const auto [position, is_new] = positions.emplace(&tensor.impl(), entries_.size());
      if (is_new) entries_.push_back({{}, tensor, {}});
      Entry& entry = entries_[position->second];
      entry.names.push_back(name);
      if (is_floating(tensor.dtype()) && (kind == Tree::Kind::Parameter || options.use_buffers)) {
        const DType dtype = kernels::compute_type(tensor.dtype());
        entry.average = Tensor(kernels::with_dtype(kernels::clone(tensor.array()), dtype));
      }
    }
  }
}

void WeightAverage::update() {
  // The average takes a step of plain gradient descent on the gradient `average - current`.
  const double share = is_even_ ? 1 / static_cast<double>(n_averaged_ + 1) : 1 - decay_;
  kernels::UpdateRule rule = update_rule(kernels::SgdTerms<double>{
      .lr = share, .momentum = 0, .intake = 0, .grad_share = 1, .velocity_share = 0});
  rule.sign = -1;
  rule.l2 = 1;

  UpdatePass pass;
  std::vector<Array> currents;
  for (const Entry& entry : entries_) {
    if (!entry.average.defined()) continue;
    const Array& average = entry.average.array();
    if (n_averaged_ == 0) {
      kernels::copy(average, entry.current.array());
      continue;
    }
    currents.push_back(
        kernels::with_layout(entry.current.array(), average.strides(), average.dtype()));
    pass.add(rule, average, currents.back());
  }
  pass.run();
  ++n_averaged_;
}

StateDict WeightAverage::weights() const {
  StateDict state;
  for (const auto& [names, current, average] : entries_) {
    const Tensor value = average.defined() ? average : Tensor(current.array());
    for (const std::string& name : names) state.emplace(name, value);
  }
  return state;
}

Settings WeightAverage::settings() {
  Settings settings("WeightAverage");
  settings.add("decay", decay_, kFraction);
  settings.add("is_even", is_even_);
  settings.add("n_averaged", n_averaged_, kNotNegative);
  return settings;
}

StateDict WeightAverage::state_dict() const {
  StateDict state = const_cast<WeightAverage&>(*this).settings().values();
  state.merge(in_place_state());
  return state;
}

StateDict WeightAverage::in_place_state() const {
  StateDict state;
  for (const Entry& entry : entries_) {
    if (entry.average.defined()) state.emplace("module." + entry.names[0], entry.average);
  }
  return state;
}

void WeightAverage::load_state_dict(const StateDict& state) {
  settings().load(state, [&] { nn::detail::load("WeightAverage", state_dict(), state); });
}

}  // namespace spool::optim
