#include <algorithm>
#include <functional>
#include <map>
#include <spool/autograd/internal/graph_search.hpp>
#include <spool/autograd/internal/partial_view.hpp>
#include <spool/autograd/internal/tape.hpp>
#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/kernels/binary.hpp>
#include <spool/kernels/copy.hpp>
#include <unordered_map>

namespace spool {
namespace {

// The sum of two gradients of one tensor, when a graph of it is wanted.
class Accumulate final : public Function {
 public:
  Accumulate() : Function("add") {}
  Tensors forward(const Tensors& in) override {
    const Array sum = Array::empty_like(in[0].array());
    kernels::map(kernels::add, sum, {in[0].array(), in[1].array()});
    return {Tensor(sum)};
  }
  Tensors backward(const Tensors& grads) override { return {grads[0], grads[0]}; }
};

class Clone final : public Function {
 public:
  Clone() : Function("clone") {}
  Tensors forward(const Tensors& in) override { return {Tensor(kernels::clone(in[0].array()))}; }
  Tensors backward(const Tensors& grads) override { return grads; }
};

void accumulate(Tensor& total, Tensor term) {
  if (!total.defined()) {
    total = std::move(term);
    return;
  }
  if (!TensorImpl::is_sole_owner(total)) std::swap(total, term);
  if (!is_grad_enabled() && TensorImpl::is_sole_owner(total)) {
    kernels::map(kernels::add, total.array(), {total.array(), term.array()});
  } else {
    total = apply<Accumulate>({total, term});
  }
}

Tensor checked_seed(std::string_view caller, const Tensor& output, Tensor seed) {
  if (!seed.defined()) {
    check(output.numel() == 1,
          "{}: the tensor has shape {}; reduce it to one element, or pass its gradient", caller,
          output.shape());
    seed = Tensor(kernels::full(output.shape(), 1, output.dtype()));
  }
  check(seed.shape() == output.shape() && seed.dtype() == output.dtype(),
        "{}: the gradient is {} {}, but the tensor is {} {}", caller, seed.dtype(), seed.shape(),
        output.dtype(), output.shape());
  return is_grad_enabled() && !seed.requires_grad() ? Tape::as_constant(seed) : seed;
}

// Visits nodes from the latest to the earliest, so each has all its gradients when its turn comes.
class Walk {
 public:
  Walk(const BackwardPass& pass, LeafWatcher* watcher)
      : pass_(pass), watcher_(watcher), found_(pass.inputs.size()) {
    if (watcher != nullptr) claims_ = claims_of(*watcher, pass.outputs[0]);
    if (pass.inputs.empty()) return;
    between_ = nodes_between(pass.outputs, pass.inputs);
    for (std::size_t i = 0; i < pass.inputs.size(); ++i) {
      const Edge& edge = pass.inputs[i].impl().edge;
      sought_.emplace(edge.node.get(), Sought{i, edge.output});
    }
  }

  // `edge` must last as long as the walk.
  void send(const Edge& edge, Tensor grad) {
    const int64_t position = Tape::position(*edge.node);
    auto entry = pending_.lower_bound(position);
    if (entry == pending_.end() || entry->first != position) {
      entry = pending_.try_emplace(entry, position, edge.node);
    }
    accumulate(entry->second.grads[edge.output], std::move(grad));
  }

  std::vector<Tensor> run() {
    // Leaves wait until the end, so that a pass that throws changes no gradient.
    std::vector<Pending> leaves;
    for (tell_watcher(); !pending_.empty(); tell_watcher()) {
      auto entry = pending_.extract(pending_.begin());
      Pending& next = entry.mapped();
      if (!is_wanted(next.node.get())) continue;
      run_hooks(*next.node, next.grads);
      collect(next);
      if (!Tape::inputs(*next.node).empty()) {
        step(next);
      } else if (pass_.inputs.empty()) {
        leaves.push_back(std::move(next));
      }
    }
    if (watcher_ != nullptr) watcher_->finish();
    if (std::ranges::any_of(leaves, [&](const Pending& leaf) { return holds_a_seed(leaf); })) {
      for (Pending& leaf : leaves) leaf.grads[0] = unshared(std::move(leaf.grads[0]));
    }
    for (Pending& leaf : leaves) {
      const Tape::Lock lock(*leaf.node);
      leaf.node->backward(leaf.grads);
      leaf.grads[0] = Tensor();
    }
    return std::move(found_);
  }

 private:
  struct Pending {
    explicit Pending(const std::shared_ptr<Function>& target) : node(target) {
      for (std::size_t i = 0; i < Tape::output_count(*node); ++i) grads.push_back({});
    }
    const std::shared_ptr<Function>& node;
    Tensors grads;
  };
  struct Sought {
    std::size_t input;
    std::size_t output;
  };

  bool is_wanted(const Function* node) const {
    return node != nullptr && (pass_.inputs.empty() || between_.contains(node));
  }

  void tell_watcher() {
    if (watcher_ == nullptr) return;
    for (; !claims_.empty(); claims_.pop_back()) {
      if (!pending_.empty() && pending_.begin()->first >= claims_.back().first_use) break;
      Function& leaf = *claims_.back().leaf;
      const auto entry = pending_.extract(Tape::position(leaf));
      if (entry) run_hooks(leaf, entry.mapped().grads);
      watcher_->take(leaf, entry ? entry.mapped().grads[0] : Tensor());
    }
    watcher_->op_done();
  }

  void collect(const Pending& pending) {
    if (pass_.inputs.empty()) return;
    for (auto [each, end] = sought_.equal_range(pending.node.get()); each != end; ++each) {
      found_[each->second.input] = pending.grads[each->second.output];
    }
  }

  // Whether a seed is the gradient that `leaf` has collected so far, which is about to change.
  bool holds_a_seed(const Pending& leaf) const {
    const auto* collector = dynamic_cast<const Leaf*>(leaf.node.get());
    const Tape::Lock lock(*leaf.node);
    if (collector == nullptr || !collector->grad.defined()) return false;
    return std::ranges::any_of(pass_.seeds, [&](const Tensor& seed) {
      return seed.defined() && seed.array().shares_storage(collector->grad.array());
    });
  }

  // The gradient that waits at `edge`, if there is one and nobody else can see it.
  Tensor take_total(const Edge& edge) {
    const auto entry = pending_.find(Tape::position(*edge.node));
    if (entry == pending_.end() || is_grad_enabled()) return {};
    Tensor& total = entry->second.grads[edge.output];
    return total.defined() && TensorImpl::is_sole_owner(total) ? std::move(total) : Tensor();
  }

  void step(Pending& pending) {
    Function& node = *pending.node;
    const Tape::Lock lock(node);
    auto& inputs = Tape::inputs(node);
    bool any_wanted = false;
    for (auto& input : inputs) {
      input.wanted = is_wanted(input.edge.node.get());
      any_wanted |= input.wanted;
    }
    if (!any_wanted) return;

    // Every view takes strings, which is quicker to ask than the cast.
    if (auto* view = node.takes_strings() ? dynamic_cast<PartialView*>(&node) : nullptr) {
      view->total_so_far = take_total(inputs[0].edge);
    }
    Tensors results = Tape::run_backward(pending.node, pending.grads);
    // Before the results are summed, so that their buffers can be reused.
    for (Tensor& grad : pending.grads) grad = Tensor();
    if (!pass_.retain_graph) Tape::release(node);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].defined()) send(inputs[i].edge, std::move(results[i]));
    }
  }

  const BackwardPass& pass_;
  LeafWatcher* watcher_;
  std::vector<Claim> claims_;
  std::map<int64_t, Pending, std::greater<>, detail::Recycler<std::pair<const int64_t, Pending>>>
      pending_;
  std::unordered_set<const Function*> between_;
  std::unordered_multimap<const Function*, Sought> sought_;
  std::vector<Tensor> found_;
};

std::vector<Tensor> run_pass(std::string_view caller, const BackwardPass& pass,
                             LeafWatcher* watcher) {
  for (const Tensor& output : pass.outputs) {
    check(TensorImpl::current_edge(caller, output).node != nullptr,
          "{}: the tensor has no history; it was computed under NoGrad, or from tensors that do "
          "not require a gradient, such as a result of grad() without {{.create_graph = true}}",
          caller);
  }
  for (std::size_t i = 0; i < pass.inputs.size(); ++i) {
    check(pass.inputs[i].requires_grad(),
          "{}: input {} does not require a gradient; call set_requires_grad() on it before forward",
          caller, i);
  }
  const GradMode mode(pass.create_graph);
  SmallVector<Edge, 1> roots;  // They hold the graph, whatever a hook does to the outputs.
  for (const Tensor& output : pass.outputs) roots.push_back(output.impl().edge);
  Walk walk(pass, watcher);
  for (std::size_t i = 0; i < pass.outputs.size(); ++i) {
    walk.send(roots[i], checked_seed(caller, pass.outputs[i], pass.seeds[i]));
  }
  return walk.run();
}

}  // namespace

Tensor unshared(Tensor grad) {
  return TensorImpl::is_sole_owner(grad) ? std::move(grad) : apply<Clone>({grad});
}

std::vector<Tensor> run_backward_pass(std::string_view caller, const BackwardPass& pass) {
  return run_pass(caller, pass, nullptr);
}

void run_watched_backward(const Tensor& output, const Tensor& seed, LeafWatcher& watcher) {
  run_pass("backward", {.outputs = {output}, .seeds = {seed}, .inputs = {}}, &watcher);
}

}  // namespace spool
