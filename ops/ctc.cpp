#include <numeric>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/ctc.hpp>
#include <spool/ops/internal/loss_support.hpp>

namespace spool {
namespace {

void check_integers(std::string_view name, const Tensor& x) {
  check(is_integer(x.dtype()), "ctc_loss: {} is {}, but must hold integers", name, x.dtype());
}

std::vector<int64_t> lengths_of(std::string_view name, const Tensor& lengths, int64_t samples,
                                int64_t most) {
  check_integers(name, lengths);
  check(lengths.dim() <= 1 && lengths.numel() == samples,
        "ctc_loss: {} is {}, but must have one element for each of {} samples", name,
        lengths.shape(), samples);
  std::vector<int64_t> values = lengths.to_vector<int64_t>();
  for (const int64_t value : values) {
    check(value >= 0 && value <= most, "ctc_loss: {} holds {}, which is out of range [0, {}]", name,
          value, most);
  }
  return values;
}

// Takes log_probs [T, N, C], contiguous int64 targets and both lengths, and gives the losses [N].
// The derivatives come out of the same walk, so forward computes them if they may be wanted.
struct Ctc final : Function {
  explicit Ctc(const CTCOptions& options) : Function("ctc_loss"), options(options) {}

  Tensors forward(const Tensors& in) override {
    const std::vector<kernels::Transcript> samples = transcripts(in);
    const Array slopes = needs_grad(0) ? kernels::full(in[0].shape(), 0, in[0].dtype()) : Array();
    if (slopes.defined()) save(Tensor(slopes));
    return {Tensor(kernels::ctc(kernels::contiguous(in[0].array()), samples, options.blank,
                                options.zero_infinity, slopes))};
  }

  Tensors backward(const Tensors& grads) override {
    const NoGrad off_the_tape;  // The slopes are not constants, so a second derivative must throw.
    return {saved(0) * unsqueeze(grads[0], 1)};
  }

  Attributes attributes() const override {
    return {{"blank", options.blank}, {"zero_infinity", int64_t{options.zero_infinity}}};
  }

  std::vector<kernels::Transcript> transcripts(const Tensors& in) const {
    const Tensor& targets = in[1];
    const int64_t count = in[0].size(1);
    const bool is_padded = targets.dim() == 2;
    check(is_padded ? targets.size(0) == count : targets.dim() == 1,
          "ctc_loss: targets are {}, but must be [{}, S] or one vector", targets.shape(), count);
    const auto frames = lengths_of("input_lengths", in[2], count, in[0].size(0));
    const auto lengths = lengths_of("target_lengths", in[3], count, targets.size(-1));
    const int64_t total = std::accumulate(lengths.begin(), lengths.end(), int64_t{0});
    check(is_padded || total == targets.numel(),
          "ctc_loss: target_lengths add up to {}, but there are {} targets", total,
          targets.numel());

    std::vector<kernels::Transcript> samples;
    const int64_t* next = targets.data<int64_t>();
    for (int64_t n = 0; n < count; ++n) {
      samples.push_back({frames[n], {next, next + lengths[n]}});
      for (const int64_t label : samples.back().labels) check_label(label, in[0].size(2));
      next += is_padded ? targets.size(1) : lengths[n];
    }
    return samples;
  }

  void check_label(int64_t label, int64_t classes) const {
    check(label >= 0 && label < classes, "ctc_loss: class {} is out of range [0, {})", label,
          classes);
    check(label != options.blank, "ctc_loss: a target holds the blank class {}", label);
  }

  CTCOptions options;
};

}  // namespace

Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                const Tensor& target_lengths, const CTCOptions& options) {
  check_options("ctc_loss", options);
  check_floating("ctc_loss", log_probs);
  check_integers("targets", targets);
  if (log_probs.dim() == 2) {
    const Tensor padded = targets.dim() == 1 ? unsqueeze(targets, 0) : targets;
    return reshape(
        ctc_loss(unsqueeze(log_probs, 1), padded, input_lengths, target_lengths, options), {});
  }
  check(log_probs.dim() == 3, "ctc_loss: log_probs is {}, but must be [T, N, C] or [T, C]",
        log_probs.shape());
  check(options.blank < log_probs.size(2), "ctc_loss: blank {} is out of range [0, {})",
        options.blank, log_probs.size(2));
  Tensor losses = apply<Ctc>(
      {widened(log_probs), contiguous(cast(targets, DType::Int64)), input_lengths, target_lengths},
      options);
  if (options.reduction == Reduction::Mean) losses = losses / maximum(target_lengths, 1);
  return reduce_losses(losses, options.reduction, log_probs.dtype());
}

}  // namespace spool
