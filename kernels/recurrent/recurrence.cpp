#include <spool/core/internal/arithmetic.hpp>
#include <spool/core/internal/float_mode.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/threads.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/product/contract.hpp>
#include <spool/kernels/product/lookahead.hpp>
#include <spool/kernels/product/micro_kernel.hpp>
#include <spool/kernels/recurrent/recurrence.hpp>
#include <spool/kernels/recurrent/step_product.hpp>

namespace spool::kernels {
namespace {

// With more of the weight than this per sample, a thread would mostly wait for it to stream by.
constexpr int64_t kWeightBytesPerSample = int64_t{512} * 1024;

// [T, N, n], whose rows are evenly spaced, as [T N, n].
Array as_rows(const Array& x) { return *x.reshaped({x.size(0) * x.size(1), x.size(2)}); }

// Only the state's product must go step by step. The others each take a span of steps at once:
// enough to be efficient, and few enough that their gates stay in cache.
template <class T>
class TimeLoop {
 public:
  TimeLoop(const Recurrence& job, const Array& output)
      : job_(job),
        steps_(output.size(0)),
        samples_(output.size(1)),
        units_(job.state_weight.size(1)),
        gates_(gate_count(job.cell)),
        span_(one_span({steps_, samples_, gates_ * units_})[0]) {}

  void forward(const Array& output, const Array& input_bias, const T* state_bias) const {
    const Array& weight = job_.state_weight;
    const int64_t stride = job_.gates.stride(1);
    const Array shares = Array::empty({samples_, stride}, dtype_of<T>);
    const StepProduct<T> product(
        weight.view({gates_, units_, units_},
                    {units_ * weight.stride(0), weight.stride(1), weight.stride(0)}),
        {.steps = steps_, .samples = samples_, .a_stride = units_, .c_stride = stride});
    for_each_span(job_.reverse, [&](Range times) {
      matmul(rows(job_.gates, times), rows(job_.x, times), job_.input_weight.transposed(0, 1),
             input_bias);
      sweep(times.size(), product.width(), [&](int64_t turn, Range samples, Range units) {
        const int64_t time = job_.reverse ? times.last - 1 - turn : times.first + turn;
        look_ahead(time, samples, units);
        product(shares.data<T>(), at(job_.hidden, before(time), 0), samples, units,
                {.bias = state_bias}, turn);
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
    });
  }

  void backward(const RecurrenceGradients& grads) const {
    // The gradients of the two products that add up to the gates, which differ only in a GRU.
    const bool differ = job_.cell == Cell::GRU;
    const Shape shape = one_span(job_.gates.shape());
    const Array by_input = empty_gates(shape, dtype_of<T>);
    const Array by_state = differ ? empty_gates(shape, dtype_of<T>) : by_input;
    const StepProduct<T> product(
        job_.state_weight.unsqueezed(0),
        {.steps = steps_, .samples = samples_, .a_stride = by_state.stride(1), .c_stride = units_});
    const Array previous = job_.hidden.sliced(0, before(0), steps_);
    bool accumulate = false;
    for_each_span(!job_.reverse, [&](Range times) {
      through_time(times, product, grads, by_input, by_state);
      linear_backward({rows(by_input, times), rows(grads.x, times), grads.input_weight,
                       grads.input_bias, accumulate},
                      rows(job_.x, times), job_.input_weight);
      linear_backward({rows(by_state, times),
                       {},
                       grads.state_weight,
                       differ ? grads.state_bias : Array(),
                       accumulate},
                      rows(previous, times), {});
      accumulate = true;
    });
    if (!differ && grads.state_bias.defined()) copy(grads.state_bias, grads.input_bias);
  }

 private:
  // A turn first finishes the step before it, whose product needs the gradients of all units.
  void through_time(Range times, const StepProduct<T>& product, const RecurrenceGradients& grads,
                    const Array& by_input, const Array& by_state) const {
    const auto time_of = [&](int64_t turn) {
      return job_.reverse ? times.first + turn : times.last - 1 - turn;
    };
    sweep(times.size() + 1, product.width(), [&](int64_t turn, Range samples, Range units) {
      if (turn > 0) {
        if (turn < times.size()) look_ahead(time_of(turn), samples, units);
        product(grads.hidden.data<T>(), at(by_state, time_of(turn - 1), 0), samples, units,
                {.accumulate = true}, turn);
      }
      if (turn == times.size()) return;
      const int64_t time = time_of(turn);
      for (int64_t sample = samples.first; sample < samples.last; ++sample) {
        const int64_t state = sample * units_ + units.first;
        const CellGradients<T> own{at(grads.output, time, sample) + units.first,
                                   grads.hidden.data<T>() + state, grads.memory.data<T>() + state,
                                   at(by_input, time, sample) + units.first,
                                   at(by_state, time, sample) + units.first};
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

  // Has the state's product fetch what the cell will read next.
  void look_ahead(int64_t time, Range samples, Range units) const {
    Lookahead& lookahead = Lookahead::of_this_thread();
    lookahead.clear();
    if (units.size() < units_) return;  // Other threads write to the same rows.
    for (const Array* x : {&job_.hidden, &job_.memory, &job_.gates}) {
      const int64_t index = x == &job_.gates ? time : after(time);
      lookahead.expect(at(*x, index, samples.first), samples.size() * x->stride(1) * sizeof(T));
    }
  }

  void for_each_span(bool last_first, FunctionRef<void(Range)> visit) const {
    const int64_t spans = ceil_div(steps_, span_);
    for (int64_t i = 0; i < spans; ++i) {
      const int64_t first = (last_first ? spans - 1 - i : i) * span_;
      visit({first, std::min(first + span_, steps_)});
    }
  }

  // Calls `body(turn, samples, units)` over the whole layer for each turn in order. No sum crosses
  // a cut, so here the cuts may follow the number of threads without changing a bit of the result.
  template <class Body>
  void sweep(int64_t turns, int64_t panel_width, const Body& body) const {
    const int64_t threads = get_num_threads();
    const int64_t panels = ceil_div(units_, panel_width);
    const int64_t sample_cost = gates_ * units_ * (units_ + 64) / kMultiplyAddsPerElementwiseOp;
    const int64_t weight_bytes = job_.state_weight.numel() * int64_t{sizeof(T)};
    if (weight_bytes >= kWeightBytesPerSample * ceil_div(samples_, threads) &&
        panels >= std::min(samples_, threads)) {
      // Each thread keeps its part of the weight in its own cache, and all meet after every turn.
      const int64_t grain = ceil_div(panels, threads) * panel_width;
      return parallel_rounds(turns, units_, grain, [&](int64_t turn, int64_t first, int64_t last) {
        body(turn, Range{0, samples_}, Range{first, last});
      });
    }
    // Each task takes some samples through all the turns, and waits for nobody.
    const int64_t tasks = round_up(ceil_div(samples_, 2 * kRowMultiple), threads);
    const int64_t grain = std::max(ceil_div(samples_, tasks), grain_for(turns * sample_cost));
    parallel_for(samples_, grain, [&](int64_t first, int64_t last) {
      for (int64_t turn = 0; turn < turns; ++turn) body(turn, Range{first, last}, Range{0, units_});
    });
  }

  // An array with fewer steps than the sequence is used round and round.
  static int64_t place(const Array& x, int64_t time) {
    return time < x.size(0) ? time : time % x.size(0);
  }
  static T* at(const Array& x, int64_t time, int64_t sample) {
    return x.data<T>() + place(x, time) * x.stride(0) + sample * x.stride(1);
  }
  static Array rows(const Array& x, Range times) {
    return x.defined() ? as_rows(x.sliced(0, place(x, times.first), times.size())) : x;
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
  int64_t steps_, samples_, units_, gates_, span_;
};

}  // namespace

Array empty_gates(const Shape& shape, DType dtype) {
  const int64_t width = shape[2];
  const int64_t line = 64 / size_of(dtype);
  const int64_t stride = width < line ? width : odd_stride(width, line);
  return Array::empty(shape.replaced(2, stride), dtype).sliced(2, 0, width);
}

Shape one_span(const Shape& gates) {
  constexpr int64_t kFewestRows = 512;
  constexpr int64_t kFewestGates = int64_t{1} << 17;
  const int64_t rows = std::max(kFewestRows, kFewestGates / gates[2]);
  return gates.replaced(0, ceil_div(gates[0], std::max<int64_t>(gates[0] * gates[1] / rows, 1)));
}

void recur(const Array& output, const Recurrence& job, const Array& input_bias,
           const Array& state_bias) {
  if (output.numel() == 0) return;
  if (output.dtype() == DType::Float64) {
    TimeLoop<double>(job, output).forward(output, input_bias, state_bias.data<double>());
  } else {
    TimeLoop<float>(job, output).forward(output, input_bias, state_bias.data<float>());
  }
}

void recur_backward(const RecurrenceGradients& grads, const Recurrence& job) {
  if (grads.output.numel() == 0) {
    for (const Array& sum :
         {grads.input_weight, grads.state_weight, grads.input_bias, grads.state_bias}) {
      if (sum.defined()) fill(sum, 0);
    }
  } else if (grads.output.dtype() == DType::Float64) {
    TimeLoop<double>(job, grads.output).backward(grads);
  } else {
    TimeLoop<float>(job, grads.output).backward(grads);
  }
}

}  // namespace spool::kernels
