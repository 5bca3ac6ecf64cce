#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/float_mode.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/threads.hpp>
#include <spool/kernels/product/micro_kernel.hpp>
#include <spool/kernels/sequence/recurrence.hpp>
#include <spool/kernels/sequence/step_product.hpp>

namespace spool::kernels {
namespace {

constexpr int64_t kMultiplyAddsPerElementwiseOp = 12;
// With more of the weight than this per sample, a thread would mostly wait for it to stream by.
constexpr int64_t kWeightBytesPerSample = int64_t{512} * 1024;

template <class T>
class TimeLoop {
 public:
  explicit TimeLoop(const Recurrence& job)
      : job_(job),
        steps_(job.gates.size(0)),
        samples_(job.gates.size(1)),
        units_(job.weight.size(1)),
        gates_(gate_count(job.cell)) {}

  void forward(const Array& output, const T* bias) const {
    const Array& weight = job_.weight;
    const int64_t stride = job_.gates.stride(1);
    const Array shares = Array::empty({samples_, stride}, dtype_of<T>);
    const StepProduct<T> product(
        weight.view({gates_, units_, units_},
                    {units_ * weight.stride(0), weight.stride(1), weight.stride(0)}),
        {.steps = steps_, .samples = samples_, .a_stride = units_, .c_stride = stride});
    sweep(steps_, product.width(), [&](int64_t turn, Range samples, Range units) {
      const int64_t time = job_.reverse ? steps_ - 1 - turn : turn;
      product(shares.data<T>(), at(job_.hidden, before(time), 0), samples, units, {.bias = bias});
      for (int64_t sample = samples.first; sample < samples.last; ++sample) {
        const CellStep<T> step = step_at(time, sample, units);
        T* out = at(output, time, sample) + units.first;
        if (is_active(time, sample)) {
          cell_.forward(step, shares.data<T>() + sample * stride + units.first);
          std::copy_n(step.hidden_after, step.units, out);
        } else {
          std::copy_n(step.hidden_before, step.units, step.hidden_after);
          if (job_.cell == Cell::LSTM)
            std::copy_n(step.memory_before, step.units, step.memory_after);
          std::fill_n(out, step.units, 0);
        }
      }
    });
  }

  // A turn first finishes the step before it, whose product needs the gradients of all units.
  void backward(const RecurrenceGradients& grads) const {
    const StepProduct<T> product(job_.weight.unsqueezed(0),
                                 {.steps = steps_,
                                  .samples = samples_,
                                  .a_stride = grads.state_share.stride(1),
                                  .c_stride = units_});
    const auto time_of = [&](int64_t turn) { return job_.reverse ? turn : steps_ - 1 - turn; };
    sweep(steps_ + 1, product.width(), [&](int64_t turn, Range samples, Range units) {
      if (turn > 0) {
        product(grads.hidden.data<T>(), at(grads.state_share, time_of(turn - 1), 0), samples, units,
                {.accumulate = true});
      }
      if (turn == steps_) return;
      const int64_t time = time_of(turn);
      for (int64_t sample = samples.first; sample < samples.last; ++sample) {
        const int64_t state = sample * units_ + units.first;
        const CellGradients<T> own{at(grads.output, time, sample) + units.first,
                                   grads.hidden.data<T>() + state, grads.memory.data<T>() + state,
                                   at(grads.input_share, time, sample) + units.first,
                                   at(grads.state_share, time, sample) + units.first};
        if (is_active(time, sample)) {
          cell_.backward(step_at(time, sample, units), own);
          continue;
        }
        for (int64_t gate = 0; gate < gates_; ++gate) {
          std::fill_n(own.input_share + gate * units_, units.size(), 0);
          std::fill_n(own.state_share + gate * units_, units.size(), 0);
        }
      }
    });
  }

 private:
  // Calls `body(turn, samples, units)` over the whole layer for each turn in order. No sum crosses
  // a cut, so here the cuts may follow the number of threads without changing a bit of the result.
  template <class Body>
  void sweep(int64_t turns, int64_t panel_width, const Body& body) const {
    const int64_t threads = get_num_threads();
    const int64_t panels = ceil_div(units_, panel_width);
    const int64_t sample_cost = gates_ * units_ * (units_ + 64) / kMultiplyAddsPerElementwiseOp;
    const int64_t weight_bytes = job_.weight.numel() * int64_t{sizeof(T)};
    if (weight_bytes >= kWeightBytesPerSample * ceil_div(samples_, threads) &&
        panels >= std::min(samples_, threads)) {
      // Each thread keeps its part of the weight in its own cache, and all meet after every turn.
      const int64_t grain = ceil_div(panels, threads) * panel_width;
      for (int64_t turn = 0; turn < turns; ++turn) {
        parallel_for(units_, grain, [&](int64_t first, int64_t last) {
          body(turn, Range{0, samples_}, Range{first, last});
        });
      }
      return;
    }
    // Each task takes some samples through all the turns, and waits for nobody.
    const int64_t tasks = round_up(ceil_div(samples_, 2 * kRowMultiple), threads);
    const int64_t grain = std::max(ceil_div(samples_, tasks), grain_for(turns * sample_cost));
    parallel_for(samples_, grain, [&](int64_t first, int64_t last) {
      for (int64_t turn = 0; turn < turns; ++turn) body(turn, Range{first, last}, Range{0, units_});
    });
  }

  static T* at(const Array& x, int64_t time, int64_t sample) {
    return x.data<T>() + time * x.stride(0) + sample * x.stride(1);
  }
  int64_t before(int64_t time) const { return job_.reverse ? time + 1 : time; }
  int64_t after(int64_t time) const { return job_.reverse ? time : time + 1; }
  bool is_active(int64_t time, int64_t sample) const {
    return job_.lengths.empty() || time < job_.lengths[sample];
  }
  CellStep<T> step_at(int64_t time, int64_t sample, Range units) const {
    const auto own = [&](const Array& x, int64_t index) {
      return at(x, index, sample) + units.first;
    };
    return {units.size(),
            units_,
            own(job_.gates, time),
            own(job_.hidden, before(time)),
            own(job_.hidden, after(time)),
            own(job_.memory, before(time)),
            own(job_.memory, after(time))};
  }

  const Recurrence& job_;
  const FlushDenormals flush_;
  const CellKernel<T> cell_ = CellKernel<T>::current(job_.cell);
  int64_t steps_, samples_, units_, gates_;
};

}  // namespace

void recur(const Array& output, const Recurrence& job, const Array& bias) {
  if (output.numel() == 0) return;
  if (output.dtype() == DType::Float64) {
    TimeLoop<double>(job).forward(output, bias.data<double>());
  } else {
    TimeLoop<float>(job).forward(output, bias.data<float>());
  }
}

void recur_backward(const RecurrenceGradients& grads, const Recurrence& job) {
  if (grads.output.numel() == 0) return;
  if (grads.output.dtype() == DType::Float64) {
    TimeLoop<double>(job).backward(grads);
  } else {
    TimeLoop<float>(job).backward(grads);
  }
}

}  // namespace spool::kernels
