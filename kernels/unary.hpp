#pragma once

#include <spool/kernels/map.hpp>

namespace spool::kernels {

/// Of (x).
extern const Formula neg, exp, log, sqrt, tanh, relu, sigmoid;

/// Of (grad, y): the gradient of x, from the gradient of the output y.
extern const Formula tanh_backward, relu_backward, sigmoid_backward;

}  // namespace spool::kernels
