// The function is recorded as usual, so its graph behaves like any other. Only the nodes' saved
// tensors are dropped, and later taken from the matching nodes of a second run.

#include <algorithm>
#include <map>
#include <mutex>
#include <spool/autograd/checkpoint.hpp>
#include <spool/autograd/internal/tape.hpp>
#include <spool/autograd/internal/tensor_impl.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/core/internal/stream_log.hpp>
#include <spool/kernels/reduce.hpp>

namespace spool {
namespace {

// A tensor that an op has read. Those that outlive the function came from outside it.
struct Read {
  Read(const Tensor& tensor, std::string_view op)
      : tensor(TensorImpl::watch(tensor)), version(tensor.array().version()), op(op) {}

  bool has_changed() const {
    const auto alive = tensor.lock();
    return alive != nullptr && alive->array.version() != version;
  }

  std::weak_ptr<const TensorImpl> tensor;
  int64_t version;
  std::string op;
};

struct Run;
thread_local Run* innermost = nullptr;

// What one run of the function does on this thread.
struct Run {
  explicit Run(bool is_second) : is_second(is_second) {}
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() { innermost = outer; }

  bool is_second;
  Run* outer = std::exchange(innermost, this);
  std::vector<std::shared_ptr<Function>> nodes;
  std::vector<Read> reads;
};

}  // namespace

/// One call of checkpoint(). The nodes that it emptied own it.
class Segment {
 public:
  Segment(std::function<void(const Tensors&)> again, const Tensors& inputs)
      : again_(std::move(again)) {
    // Handles of their own, which no later write can point at the nodes that hold them.
    for (const Tensor& input : inputs) {
      const Edge& edge = TensorImpl::current_edge("checkpoint", input);
      inputs_.push_back(input.defined() ? TensorImpl::make(input.array(), edge) : input);
      if (input.defined()) reads_.emplace_back(inputs_[inputs_.size() - 1], "checkpoint");
    }
  }

  static void record(const std::shared_ptr<Segment>& self, const std::function<void()>& first) {
    Run run(false);
    const StreamLog log(self->streams_, StreamLog::Mode::Record);
    first();
    check(std::ranges::none_of(self->reads_, &Read::has_changed),
          "checkpoint: the function changes one of its inputs in place; change a clone()");
    // What the function itself writes to is state, which moves on without changing the result.
    for (Read& read : run.reads) {
      if (!read.tensor.expired() && !read.has_changed()) self->reads_.push_back(std::move(read));
    }
    for (const std::shared_ptr<Function>& node : run.nodes) {
      self->outline_ += outline_of(*node);
      self->saved_.emplace_back();
      if (node->saved_.empty() || node->released_) continue;
      self->index_at_[node->position_] = self->saved_.size() - 1;
      for (Function::Saved& saved : node->saved_) saved.tensor = Tensor();
      node->segment_ = self;
    }
  }

  static void restore(Function& node) {
    node.saved_ = node.segment_->take_saved(node.position_);
    node.segment_ = nullptr;
  }

 private:
  using SavedList = decltype(Function::saved_);

  // Equal for two nodes that can stand in for each other.
  static std::string outline_of(const Function& node) {
    std::string outline = format_message("{} {}", node.name(), node.saved_.size());
    for (const Function::Output& output : node.outputs_) {
      outline += format_message(" {}{}", output.dtype, output.shape);
    }
    for (const Function::Saved& saved : node.saved_) {
      if (saved.input >= 0 || saved.output >= 0) outline += fingerprint(saved.tensor);
    }
    return outline + '\n';
  }

  // The bytes of the elements' sum. Kernels are deterministic, so it differs only if they do.
  static std::string fingerprint(const Tensor& tensor) {
    if (!tensor.defined() || tensor.dtype() == DType::String) return {};
    const Array sum = kernels::reduce(kernels::Fold::Sum, tensor.array(), Dims::iota(tensor.dim()));
    return {sum.data<char>(), static_cast<std::size_t>(size_of(sum.dtype()))};
  }

  SavedList take_saved(int64_t position) {
    const std::scoped_lock lock(mutex_);
    if (again_ != nullptr) recompute();
    return std::exchange(saved_[index_at_.at(position)], {});
  }

  void recompute() {
    for (const Read& read : reads_) {
      check(!read.has_changed(),
            "checkpoint: an input of {} was changed in place after forward; call backward first, "
            "or change a clone()",
            read.op);
    }
    Run run(true);
    const StreamLog log(streams_, StreamLog::Mode::Replay);
    const GradMode recording(true);
    again_(inputs_);

    for (const Read& read : run.reads) {
      check(!read.has_changed(),
            "checkpoint: the second run changed an outside tensor again, an input of {}; skip such "
            "writes when is_recomputing()",
            read.op);
    }
    std::string outline;
    for (const std::shared_ptr<Function>& node : run.nodes) outline += outline_of(*node);
    check(
        outline == outline_,
        "checkpoint: the function ran other ops, or on other values, the second time; it must not "
        "depend on anything that changes before backward, such as a module's training mode");
    for (const auto& [position, index] : index_at_) saved_[index] = run.nodes[index]->saved_;
    again_ = nullptr;
    inputs_ = {};
  }

  std::function<void(const Tensors&)> again_;  // Null once it has run.
  Tensors inputs_;
  std::vector<Read> reads_;
  std::vector<RandomStream> streams_;
  std::string outline_;
  std::map<int64_t, std::size_t> index_at_;  // From a node's position to its turn in the run.
  std::vector<SavedList> saved_;
  std::mutex mutex_;
};

void detail::run_checkpointed(const std::function<void()>& first,
                              std::function<void(const Tensors&)> again, const Tensors& inputs) {
  if (!is_grad_enabled()) return first();
  Segment::record(std::make_shared<Segment>(std::move(again), inputs), first);
}

bool is_recomputing() {
  const Run* run = innermost;
  while (run != nullptr && !run->is_second) run = run->outer;
  return run != nullptr;
}

bool is_checkpointing() { return innermost != nullptr; }

void note_for_checkpoint(const std::shared_ptr<Function>& op, const Tensors& inputs) {
  if (innermost == nullptr) return;
  if (!Tape::inputs(*op).empty()) innermost->nodes.push_back(op);
  for (Run* run = innermost; run != nullptr; run = run->outer) {
    for (const Tensor& input : inputs) {
      if (input.defined()) run->reads.emplace_back(input, op->name());
    }
  }
}

void restore_saved(Function& node) { Segment::restore(node); }

}  // namespace spool
