// Matrices as contractions.

#include <spool/kernels/activation.hpp>
#include <spool/kernels/binary.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/kernels/product/contract.hpp>
#include <spool/kernels/product/dots.hpp>
#include <spool/kernels/product/pairs.hpp>

namespace spool::kernels {
namespace {

// Takes the product if one side is so thin that register tiles would be mostly empty or the packing
// would dominate, and the other side's memory runs along the depth.
bool multiply_thin(const Array& c, const Array& a, const Array& b) {
  if (c.dim() != 2 || c.numel() == 0 || a.size(1) < 64) return false;
  if (a.size(0) <= kMostDotRows && b.stride(0) == 1) {
    dot_rows(c, contiguous(a), b.transposed(0, 1));
  } else if (b.size(1) <= kMostDotRows && a.stride(1) == 1) {
    dot_rows(c.transposed(0, 1), contiguous(b.transposed(0, 1)), a);
  } else if (b.size(1) == 1 && a.size(0) > 1 && a.stride(0) == 1 && c.stride(0) == 1) {
    matmul(c.transposed(0, 1), b.transposed(0, 1), a.transposed(0, 1));
  } else {
    return false;
  }
  return true;
}

// `pairs` keeps alive what mixed precision makes of `a`.
Contraction describe(const Array& c, const Array& a, const Array& b, Array& pairs,
                     Workspace& workspace) {
  const int64_t row = c.dim() - 2;
  const int64_t col = c.dim() - 1;
  if (pairs_pay_off(c.dtype(), c.numel() * b.size(row), a.numel() + b.numel()) &&
      !a.is_broadcast() && (b.stride(row) == 1 || b.stride(col) == 1)) {
    pairs = paired(a, col, workspace);
  }
  const Array& left = pairs.defined() ? pairs : a;
  const auto batch = [row](const Array& x) {
    return row == 0 ? IndexSpace() : IndexSpace(x.shape().slice(0, row), x.strides());
  };
  const auto along = [](const Array& x, int64_t axis) {
    return IndexSpace(x.size(axis), x.stride(axis));
  };
  return {.dtype = c.dtype(),
          .a = {left.data(), batch(left), along(left, row), along(left, col)},
          .b = {b.data(), batch(b), b.stride(row), b.stride(col)},
          .c = {c.data(), batch(c), along(c, row), c.size(col)},
          .unpaired_depth = pairs.defined() ? b.size(row) : 0};
}

}  // namespace

void matmul(const Array& c, const Array& a, const Array& b, const Array& bias, bool relu) {
  if (multiply_thin(c, a, b)) {
    if (bias.defined()) map(add, c, {c, bias});
    if (relu) map(kernels::relu, c, {c});
    return;
  }
  Workspace workspace;
  Array pairs;
  Contraction job = describe(c, a, b, pairs, workspace);
  const Array dense_bias = bias.defined() ? contiguous(bias) : bias;
  job.bias = dense_bias.data();
  job.relu = relu;
  contract(job);
}

void linear_backward(const LinearGradients& grads, const Array& x, const Array& weight) {
  Workspace workspace;
  std::array<Array, kMostAtOnce> pairs;
  std::array<Contraction, kMostAtOnce> jobs;
  std::size_t count = 0;
  const auto add_job = [&](const Array& c, const Array& a, const Array& b, bool accumulate) {
    if (!accumulate && multiply_thin(c, a, b)) return;
    jobs[count] = describe(c, a, b, pairs[count], workspace);
    jobs[count++].accumulate = accumulate;
  };
  if (grads.x.defined()) add_job(grads.x, grads.y, weight, false);
  if (grads.weight.defined()) add_job(grads.weight, grads.y.transposed(0, 1), x, grads.accumulate);
  const std::pair<float, double> one{1, 1};
  if (const DType dtype = grads.y.dtype(); grads.bias.defined()) {
    jobs[count++] = {
        .dtype = dtype,
        .a = {.data = dtype == DType::Float32 ? static_cast<const void*>(&one.first) : &one.second,
              .batch = {},
              .rows = {},
              .depth = {grads.y.size(0), 0}},
        .b = {grads.y.data(), {}, grads.y.stride(0), grads.y.stride(1)},
        .c = {grads.bias.data(), {}, {}, grads.y.size(1)},
        .accumulate = grads.accumulate};
  }
  contract(std::span(jobs.data(), count));
}

}  // namespace spool::kernels
