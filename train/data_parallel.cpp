#include <cmath>
#include <spool/autograd/internal/leaf_watcher.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/nn/batch_norm.hpp>
#include <spool/nn/internal/tree.hpp>
#include <spool/train/data_parallel.hpp>
#include <spool/train/internal/gradient_buckets.hpp>
#include <spool/train/internal/overwrite.hpp>
#include <spool/train/internal/own_randomness.hpp>
#include <spool/train/internal/ranks.hpp>
#include <unordered_set>

namespace spool::distributed {
namespace {

using nn::detail::Tree;

std::vector<Tensor> saved_buffers(const nn::Module& model) {
  std::vector<Tensor> buffers;
  for (auto& [name, buffer] : Tree::tensors(model, {Tree::Kind::Buffer})) buffers.push_back(buffer);
  return buffers;
}

// A line for each thing that must be the same on all ranks.
std::string outline_of(const nn::Module& model, const DataParallelOptions& options) {
  std::string outline = format_message("has sync_batch_norm = {}\n", options.sync_batch_norm);
  const auto add = [&](std::string_view name, const Tensor& x) {
    outline += format_message("has a model whose {} is {} {}{}\n", name, x.dtype(), x.shape(),
                              x.requires_grad() ? "" : " and not trained");
  };
  for (const auto& [name, x] : Tree::tensors(model, {Tree::Kind::Parameter, Tree::Kind::Buffer})) {
    add(name, x);
  }
  for (const auto& [name, module] : model.named_modules()) {
    outline += format_message("has a model whose layer '{}' is a {}\n", name, module->type_name());
  }
  for (const Tensor& x : options.other_parameters) add("other parameter", x);
  return outline;
}

// Tells apart lists that would be packed differently, at a cost that suits every step.
std::uint64_t digest_of(const std::vector<Tensor>& tensors, bool with_strides) {
  std::uint64_t digest = 0;
  const auto mix = [&](int64_t number) { digest = (digest ^ number) * 0x100000001b3 + 1; };
  for (const Tensor& x : tensors) {
    mix(x.requires_grad() ? static_cast<int64_t>(x.dtype()) : -1 - static_cast<int64_t>(x.dtype()));
    for (int64_t axis = 0; axis < x.dim(); ++axis) {
      mix(x.size(axis));
      if (with_strides && x.size(axis) > 1) mix(x.strides()[axis]);
    }
  }
  return digest;
}

struct Weighted {
  double share;  // Of this rank's loss in the mean.
  double mean;
};

Weighted weigh(std::string_view what, const Tensor& loss, double samples) {
  check(samples >= 0 && std::isfinite(samples), "DataParallel: a rank cannot have {} samples",
        samples);
  check(samples == 0 || (loss.defined() && loss.numel() == 1),
        "DataParallel: the loss must have one element");
  // The mean of no samples is NaN, and does not count.
  const std::array own{samples, samples > 0 ? loss.item<double>() : 0};
  const std::vector all = meet(what, own);
  double total = 0;
  for (const auto& [count, unused] : all) total += count;
  double mean = 0;
  for (const auto& [count, value] : all) mean += count / total * value;
  return {samples > 0 ? samples / total : 0, mean};
}

Tensor seed_for(const Tensor& loss, double factor) {
  return Tensor(kernels::full(loss.shape(), factor, loss.dtype()));
}

// One backward that the ranks share.
class Exchange final : public LeafWatcher {
 public:
  Exchange(const std::vector<Tensor>& parameters, std::vector<Tensor> buffers, std::uint64_t& seed)
      : gradients_(parameters), buffers_(Lane::Gradients, std::move(buffers)), seed_(&seed) {}

  bool claims(const Function& leaf) override { return gradients_.expect(leaf); }
  void take(const Function& leaf, const Tensor& grad) override { gradients_.add(leaf, grad); }
  void op_done() override { gradients_.advance(); }
  void finish() override {
    gradients_.advance();
    *seed_ = meet_and_split_randomness("has finished backward");
    gradients_.deliver();
    buffers_.finish();
  }

 private:
  GradientBuckets gradients_;
  Overwrite buffers_;
  std::uint64_t* seed_;
};

template <int kAxes>
void set_reduction(nn::Module& module, const nn::SumOverShares& sum) {
  if (auto* norm = dynamic_cast<nn::BatchNorm<kAxes>*>(&module)) norm->share_statistics(sum);
}

}  // namespace

DataParallel::DataParallel(nn::Module& model, DataParallelOptions options)
    : model_(&model), options_(std::move(options)) {
  if (world_size() == 1) return;
  common_seed_ = meet_and_split_randomness(outline_of(model, options_));
  for (const Tensor& parameter : parameters()) Overwrite(Lane::Calls, {parameter}).finish();
  Overwrite(Lane::Calls, saved_buffers(model)).finish();
  sync_batch_norm(true);
}

DataParallel::~DataParallel() {
  if (world_size() == 1) return;
  sync_batch_norm(false);
  default_generator().set_state({common_seed_, default_generator().state().index});
}

void DataParallel::sync_batch_norm(bool sync) {
  if (!options_.sync_batch_norm) return;
  nn::SumOverShares sum;
  if (sync) sum = [](const Tensor& x) { return all_reduce(x); };
  for (const auto& [name, module] : model_->named_modules()) {
    set_reduction<1>(*module, sum);
    set_reduction<2>(*module, sum);
    set_reduction<3>(*module, sum);
  }
}

std::vector<Tensor> DataParallel::parameters() const {
  std::vector<Tensor> all = model_->parameters();
  std::unordered_set<const TensorImpl*> known;
  for (const Tensor& parameter : all) known.insert(&parameter.impl());
  for (const Tensor& other : options_.other_parameters) {
    if (known.insert(&other.impl()).second) all.push_back(other);
  }
  return all;
}

// Shared statistics take every rank's part in backward, whatever its share.
bool DataParallel::needs_backward(const Tensor& loss, double samples) const {
  return samples > 0 || (options_.sync_batch_norm && world_size() > 1 && loss.requires_grad());
}

// backward() averages the gradients that it finds, hence the factor.
double DataParallel::accumulate(const Tensor& loss, double samples) {
  const auto [share, mean] = weigh("is accumulating gradients", loss, samples);
  if (needs_backward(loss, samples)) loss.backward(seed_for(loss, share * world_size()));
  return mean;
}

double DataParallel::backward(const Tensor& loss, double samples) {
  if (world_size() == 1) return accumulate(loss, samples);
  std::vector<Tensor> trained = parameters();
  std::vector<Tensor> buffers = saved_buffers(*model_);
  const std::string what = format_message(
      "is starting backward\nhas other frozen parameters, dtypes or shapes (digest {:x} {:x})",
      digest_of(trained, true), digest_of(buffers, false));
  std::erase_if(trained, [](const Tensor& x) { return !x.requires_grad(); });
  const auto [share, mean] = weigh(what, loss, samples);
  try {
    Exchange exchange(trained, std::move(buffers), common_seed_);
    if (needs_backward(loss, samples)) {
      run_watched_backward(loss, seed_for(loss, share), exchange);
    } else {
      exchange.finish();
    }
  } catch (...) {
    fall_out_of_step();
    throw;
  }
  return mean;
}

}  // namespace spool::distributed
