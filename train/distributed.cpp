#include <spool/core/internal/check.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/map.hpp>
#include <spool/ops/create.hpp>
#include <spool/train/distributed.hpp>
#include <spool/train/internal/ranks.hpp>

namespace spool::distributed {
namespace {

// Sends each rank's tensor, if it has one, to all.
std::vector<Tensor> exchange(std::string_view what, const Tensor& x) {
  struct Outline {
    bool defined = false;
    DType dtype = DType::Float32;
    Shape shape;
  };
  const std::vector<Outline> outlines =
      meet(what, x.defined() ? Outline{true, x.dtype(), x.shape()} : Outline{});
  for (const Outline& outline : outlines) {
    check(outline.dtype != DType::String, "strings cannot pass between ranks");
  }
  std::vector<Tensor> tensors(world_size());
  for (int owner = 0; owner < world_size(); ++owner) {
    const auto& [defined, dtype, shape] = outlines[owner];
    if (!defined) continue;
    const Array array = Array::empty(shape, dtype);
    if (owner == rank()) kernels::copy(array, x.array());
    if (world_size() > 1) transport().start_broadcast(Lane::Calls, array, owner);
    tensors[owner] = Tensor(array);
  }
  wait_for(Lane::Calls);
  return tensors;
}

}  // namespace

void shard(data::DataLoader& loader) {
  if (world_size() == 1) return;
  StateDict state = loader.state_dict();
  const auto number = [&](const char* name) { return state.at(name).item<int64_t>(); };
  std::string facts;
  for (const char* name :
       {"samples", "batch_size", "shuffle", "drop_last", "epoch", "batches_served"}) {
    facts += format_message("has a loader with {} = {}\n", name, number(name));
  }
  const std::vector<int64_t> seeds = meet(facts, number("seed"));
  if (std::ranges::min(seeds) != std::ranges::max(seeds)) {
    state["seed"] = tensor({seeds[0]}, {});
    // An epoch that was begun in different orders cannot go on.
    if (number("batches_served") > 0) state["epoch"] = tensor({number("epoch") + 1}, {});
    state["batches_served"] = tensor({int64_t{0}}, {});
    loader.load_state_dict(state);
  }
  loader.set_shard(rank(), world_size());
}

void barrier() { meet("is at a barrier"); }

Tensor all_reduce(const Tensor& x, ReduceOp op) {
  check(x.dtype() != DType::String && (x.dtype() != DType::Complex64 || op == ReduceOp::Sum),
        "all_reduce: this op is not defined for {}", x.dtype());
  if (world_size() == 1) return Tensor(kernels::clone(x.array()));
  meet(format_message("wants the {} of a {} {}",
                      std::array{"sum", "minimum", "maximum"}[static_cast<int>(op)], x.dtype(),
                      x.shape()));
  const Array total =
      transport().start_reduce(Lane::Calls,
                               kernels::with_layout(x.array(), contiguous_strides(x.shape()),
                                                    kernels::compute_type(x.dtype())),
                               op);
  wait_for(Lane::Calls);
  return Tensor(kernels::with_dtype(total, x.dtype()));
}

std::vector<Tensor> all_gather(const Tensor& x) { return exchange("is at all_gather", x); }

Tensor broadcast(const Tensor& x, int src) {
  check(src >= 0 && src < world_size(), "broadcast: there is no rank {} among {}", src,
        world_size());
  return exchange(format_message("is at a broadcast from rank {}", src),
                  rank() == src ? x : Tensor())[src];
}

StateDict broadcast(const StateDict& state, int src) {
  const auto count = broadcast(tensor<int64_t>({std::ssize(state)}), src).item<int64_t>();
  StateDict result;
  auto own = state.begin();
  for (int64_t i = 0; i < count; ++i) {
    const auto [name, value] = rank() == src ? *own++ : StateDict::value_type();
    const Tensor bytes = broadcast(tensor(std::vector<uint8_t>(name.begin(), name.end())), src);
    result[std::string(bytes.array().data<char>(), bytes.numel())] = broadcast(value, src);
  }
  return result;
}

}  // namespace spool::distributed
