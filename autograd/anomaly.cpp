#include <algorithm>
#include <spool/autograd/anomaly.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/kernels/binary.hpp>

namespace spool {
namespace {

bool has_nan(const Tensor& tensor) {
  if (!tensor.defined() || !is_differentiable(tensor.dtype())) return false;
  const Array& x = tensor.array();
  const Array is_nan = Array::empty_like(x, DType::Bool);
  kernels::map(kernels::not_equal, is_nan, {x, x}, x.dtype());
  return std::ranges::contains(is_nan.data<bool>(), is_nan.data<bool>() + x.numel(), true);
}

std::string described(const Tensors& tensors) {
  std::string text;
  for (const Tensor& each : tensors) {
    if (!each.defined()) continue;
    text += format_message("{}{} {}", text.empty() ? "" : ", ", each.dtype(), each.shape());
  }
  return text;
}

}  // namespace

// The inputs are read first, because an op may write over them.
void DetectAnomaly::before(const OpCall& call) {
  const Tensor* found = std::ranges::find_if(call.inputs, has_nan);
  input_with_nan_.reset();
  if (found != call.inputs.end()) input_with_nan_ = found - call.inputs.begin();
}

void DetectAnomaly::after(const OpCall& call, const Tensors& results) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!has_nan(results[i])) continue;
    const std::string where =
        format_message(call.is_backward ? "{}: backward gives a NaN in the gradient of input {}"
                                        : "{}: forward gives a NaN in output {}",
                       call.op.name(), i);
    const std::string_view source = call.is_backward ? "gradient" : "input";
    check(input_with_nan_.has_value(), "{}, from {}s without one ({})", where, source,
          described(call.inputs));
    // A view computes nothing, and may be of an empty() tensor that is about to be filled.
    check(results[i].array().shares_storage(call.inputs[*input_with_nan_].array()),
          "{}, but its {} {} already had one, from the data or from outside anomaly mode", where,
          source, *input_with_nan_);
  }
}

}  // namespace spool
