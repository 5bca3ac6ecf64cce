#include <spool/core/internal/float_mode.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/kernels/ctc.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/ctc.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/math.hpp>

// An alignment walks through states that are the labels with a blank around each. At every frame it
// stays, moves on by one, or skips a blank between different labels. Probabilities are held as
// logarithms in float64: they grow with the length, and float32 would leave the gradient few
// digits.

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

constexpr double kImpossible = -math::kInfinity;

template <class V>
HWY_INLINE V log_of_sum(V a, V b, V c) {
  const V most = hn::Max(a, hn::Max(b, c));
  const V shift = hn::IfThenZeroElse(most == constant<V>(kImpossible), most);
  return shift + math::log(math::exp(a - shift) + math::exp(b - shift) + math::exp(c - shift));
}

// The log-probability of each state, as frames are consumed.
class Walk {
 public:
  Walk(std::span<const int64_t> labels, int64_t blank, bool reversed)
      : classes_(2 * labels.size() + 1, blank),
        skip_(classes_.size(), kImpossible),
        state_(kMargin + classes_.size(), kImpossible) {
    for (std::size_t i = 0; i < labels.size(); ++i) {
      classes_[2 * i + 1] = labels[reversed ? labels.size() - 1 - i : i];
      if (i > 0 && classes_[2 * i + 1] != classes_[2 * i - 1]) skip_[2 * i + 1] = 0;
    }
    state_[kMargin] = 0;
  }

  int64_t states() const { return std::ssize(classes_); }
  double operator[](int64_t state) const { return state_[kMargin + state]; }

  // Consumes `frame`. `arrivals` gets the log-probability of reaching each state just before it.
  template <class T>
  void advance(const T* frame, double* arrivals) {
    double* state = state_.data() + kMargin;
    const double* skip = skip_.data();
    for_lanes<double>(states(), [=](int64_t s, auto lanes) {
      const auto skipped = load(state + s - 2, lanes) + load(skip + s, lanes);
      store(log_of_sum(load(state + s, lanes), load(state + s - 1, lanes), skipped), arrivals + s,
            lanes);
    });
    for (int64_t s = 0; s < states(); ++s) state[s] = arrivals[s] + frame[classes_[s]];
  }

  // Of having ended on the last label or on the blank after it.
  double total() const {
    return hn::GetLane(
        log_of_sum(splat((*this)[states() - 1]), splat((*this)[states() - 2]), splat(kImpossible)));
  }

 private:
  static constexpr int64_t kMargin = 2;  // Impossible states before the first, to come from.

  std::vector<int64_t> classes_;
  std::vector<double> skip_;  // Zero where a state can be reached by a skip.
  std::vector<double> state_;
};

// One sample's frames, and where their derivatives go.
template <class T>
struct Frames {
  const T* log_probs;
  T* slopes;
  int64_t stride;
};

// A frame's slope is minus the share of the alignments that pass through each class there: those
// that reach a state from the start, times those that lead from it to the end.
template <class T>
void add_slopes(const Frames<T>& frames, const Transcript& sample, int64_t blank, double* arrivals,
                double total) {
  Walk from_end(sample.labels, blank, true);
  const int64_t states = from_end.states();
  std::vector<double> unused(states);
  for (int64_t t = sample.frames - 1; t >= 0; --t) {
    from_end.advance(frames.log_probs + t * frames.stride, unused.data());
    double* shares = arrivals + t * states;
    for (int64_t s = 0; s < states; ++s) shares[s] += from_end[states - 1 - s] - total;
    for_lanes<double>(states, [shares](int64_t s, auto lanes) {
      store(math::exp(load(shares + s, lanes)), shares + s, lanes);
    });
    T* slopes = frames.slopes + t * frames.stride;
    double blanks = shares[0];
    for (int64_t s = 1; s < states; s += 2) {
      slopes[sample.labels[s / 2]] -= static_cast<T>(shares[s]);
      blanks += shares[s + 1];
    }
    slopes[blank] = static_cast<T>(-blanks);
  }
}

template <class T>
double sample_loss(const Frames<T>& frames, const Transcript& sample, int64_t blank,
                   bool zero_infinity) {
  Walk walk(sample.labels, blank, false);
  // Without a gradient, every frame's arrivals can go to one row.
  const int64_t row_stride = frames.slopes != nullptr ? walk.states() : 0;
  const Array arrivals = Array::empty({sample.frames * row_stride + walk.states()}, DType::Float64);
  for (int64_t t = 0; t < sample.frames; ++t) {
    walk.advance(frames.log_probs + t * frames.stride, arrivals.data<double>() + t * row_stride);
  }
  const double total = walk.total();
  if (zero_infinity && total == kImpossible) return 0;
  if (frames.slopes != nullptr) add_slopes(frames, sample, blank, arrivals.data<double>(), total);
  return -total;
}

}  // namespace

template <class T>
Array ctc(const Array& log_probs, const std::vector<Transcript>& samples, int64_t blank,
          bool zero_infinity, const Array& slopes) {
  const int64_t count = std::ssize(samples);
  const int64_t classes = log_probs.size(2);
  Array losses = Array::empty({count}, log_probs.dtype());
  const FlushDenormals flush;
  parallel_for(count, grain_for(1024 * log_probs.size(0)), [&](int64_t begin, int64_t end) {
    for (int64_t n = begin; n < end; ++n) {
      const int64_t first = samples[n].frames > 0 ? n * classes : 0;  // There may be no frames.
      const Frames<T> frames{log_probs.data<T>() + first,
                             slopes.defined() ? slopes.data<T>() + first : nullptr,
                             count * classes};
      losses.data<T>()[n] = static_cast<T>(sample_loss(frames, samples[n], blank, zero_infinity));
    }
  });
  return losses;
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

Array ctc(const Array& log_probs, const std::vector<Transcript>& samples, int64_t blank,
          bool zero_infinity, const Array& slopes) {
  return SPOOL_DISPATCH_REAL(log_probs.dtype(), ctc)(log_probs, samples, blank, zero_infinity,
                                                     slopes);
}

}  // namespace spool::kernels
#endif
