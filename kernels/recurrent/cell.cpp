#include <spool/kernels/recurrent/cell.hpp>

#define HWY_TARGET_INCLUDE "spool/kernels/recurrent/cell.cpp"
#include <spool/kernels/simd/each_target.hpp>
#include <spool/kernels/simd/math.hpp>

HWY_BEFORE_NAMESPACE();
namespace spool::kernels::HWY_NAMESPACE {
namespace {

// Loads and stores one vector of units, in a state or in one of the gates.
template <class T, class Lanes>
struct Units {
  int64_t first, gate_stride;
  Lanes lanes;

  HWY_INLINE Vec<T> get(const T* from, int gate = 0) const {
    return load(from + gate * gate_stride + first, lanes);
  }
  HWY_INLINE void put(Vec<T> value, T* to, int gate = 0) const {
    store(value, to + gate * gate_stride + first, lanes);
  }
};

template <class T, class Body>
HWY_INLINE void for_units(const CellStep<T>& step, const Body& body) {
  for_lanes<T>(step.units, [&](int64_t i, auto lanes) {
    body(Units<T, decltype(lanes)>{i, step.gate_stride, lanes});
  });
}

// The derivatives, from the functions' values.
template <class V>
HWY_INLINE V sigmoid_slope(V y) {
  return y * (constant<V>(1) - y);
}

template <class V>
HWY_INLINE V tanh_slope(V y) {
  return hn::NegMulAdd(y, y, constant<V>(1));
}

template <class T, bool kRelu>
HWY_FLATTEN void plain_forward(CellStep<T> step, const T* state_share) {
  for_units(step, [&](auto at) {
    const Vec<T> sum = at.get(step.gates) + at.get(state_share);
    at.put(kRelu ? rectified(sum) : math::tanh(sum), step.hidden_after);
  });
}

template <class T, bool kRelu>
HWY_FLATTEN void plain_backward(CellStep<T> step, CellGradients<T> grads) {
  for_units(step, [&](auto at) {
    const Vec<T> grad = at.get(grads.output) + at.get(grads.hidden);
    const Vec<T> y = at.get(step.hidden_after);
    at.put(kRelu ? hn::IfThenZeroElse(y <= splat<T>(0), grad) : grad * tanh_slope(y),
           grads.input_share);
    at.put(splat<T>(0), grads.hidden);
  });
}

// Each gate gets a loop of its own: short independent iterations overlap better than long ones.
template <class T, bool kTanh>
HWY_NOINLINE HWY_FLATTEN void activate(CellStep<T> step, const T* state_share, int gate) {
  for_units(step, [&](auto at) {
    const Vec<T> sum = at.get(step.gates, gate) + at.get(state_share, gate);
    at.put(kTanh ? math::tanh(sum) : math::sigmoid(sum), step.gates, gate);
  });
}

enum LstmGate : std::uint8_t { kInput, kForget, kCandidate, kOutput };

template <class T>
HWY_FLATTEN void lstm_forward(CellStep<T> step, const T* state_share) {
  activate<T, false>(step, state_share, kInput);
  activate<T, false>(step, state_share, kForget);
  activate<T, true>(step, state_share, kCandidate);
  activate<T, false>(step, state_share, kOutput);
  for_units(step, [&](auto at) {
    const Vec<T> memory = hn::MulAdd(at.get(step.gates, kForget), at.get(step.memory_before),
                                     at.get(step.gates, kInput) * at.get(step.gates, kCandidate));
    at.put(memory, step.memory_after);
    at.put(at.get(step.gates, kOutput) * math::tanh(memory), step.hidden_after);
  });
}

template <class T>
HWY_FLATTEN void lstm_backward(CellStep<T> step, CellGradients<T> grads) {
  for_units(step, [&](auto at) {
    const Vec<T> input = at.get(step.gates, kInput);
    const Vec<T> forget = at.get(step.gates, kForget);
    const Vec<T> candidate = at.get(step.gates, kCandidate);
    const Vec<T> output = at.get(step.gates, kOutput);
    const Vec<T> squashed = math::tanh(at.get(step.memory_after));
    const Vec<T> grad = at.get(grads.output) + at.get(grads.hidden);
    const Vec<T> grad_memory =
        hn::MulAdd(grad * output, tanh_slope(squashed), at.get(grads.memory));
    at.put(grad_memory * candidate * sigmoid_slope(input), grads.input_share, kInput);
    at.put(grad_memory * at.get(step.memory_before) * sigmoid_slope(forget), grads.input_share,
           kForget);
    at.put(grad_memory * input * tanh_slope(candidate), grads.input_share, kCandidate);
    at.put(grad * squashed * sigmoid_slope(output), grads.input_share, kOutput);
    at.put(grad_memory * forget, grads.memory);
    at.put(splat<T>(0), grads.hidden);
  });
}

enum GruGate : std::uint8_t { kReset, kUpdate, kNew };

template <class T>
HWY_FLATTEN void gru_forward(CellStep<T> step, const T* state_share) {
  activate<T, false>(step, state_share, kReset);
  activate<T, false>(step, state_share, kUpdate);
  for_units(step, [&](auto at) {
    const Vec<T> share = at.get(state_share, kNew);
    const Vec<T> fresh =
        math::tanh(hn::MulAdd(at.get(step.gates, kReset), share, at.get(step.gates, kNew)));
    at.put(share, step.memory_after);
    at.put(fresh, step.gates, kNew);
    at.put(hn::MulAdd(at.get(step.gates, kUpdate), at.get(step.hidden_before) - fresh, fresh),
           step.hidden_after);
  });
}

template <class T>
HWY_FLATTEN void gru_backward(CellStep<T> step, CellGradients<T> grads) {
  for_units(step, [&](auto at) {
    const Vec<T> reset = at.get(step.gates, kReset);
    const Vec<T> update = at.get(step.gates, kUpdate);
    const Vec<T> fresh = at.get(step.gates, kNew);
    const Vec<T> grad = at.get(grads.output) + at.get(grads.hidden);
    const Vec<T> grad_new = hn::NegMulAdd(grad, update, grad) * tanh_slope(fresh);
    const Vec<T> grad_reset = grad_new * at.get(step.memory_after) * sigmoid_slope(reset);
    const Vec<T> grad_update = grad * (at.get(step.hidden_before) - fresh) * sigmoid_slope(update);
    for (T* share : {grads.input_share, grads.state_share}) {
      at.put(grad_reset, share, kReset);
      at.put(grad_update, share, kUpdate);
    }
    at.put(grad_new, grads.input_share, kNew);
    at.put(grad_new * reset, grads.state_share, kNew);
    at.put(grad * update, grads.hidden);
  });
}

}  // namespace

template <class T>
CellKernel<T> cell_kernel(Cell cell) {
  if (cell == Cell::LSTM) return {&lstm_forward<T>, &lstm_backward<T>};
  if (cell == Cell::GRU) return {&gru_forward<T>, &gru_backward<T>};
  if (cell == Cell::ReLU) return {&plain_forward<T, true>, &plain_backward<T, true>};
  return {&plain_forward<T, false>, &plain_backward<T, false>};
}

}  // namespace spool::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spool::kernels {

template <class T>
CellKernel<T> CellKernel<T>::current(Cell cell) {
  return SPOOL_DISPATCH(cell_kernel<T>)(cell);
}

template struct CellKernel<float>;
template struct CellKernel<double>;

}  // namespace spool::kernels
#endif
