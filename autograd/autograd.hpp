#pragma once

#include <spool/autograd/anomaly.hpp>
#include <spool/autograd/checkpoint.hpp>
#include <spool/autograd/dot.hpp>
#include <spool/autograd/function.hpp>
#include <spool/autograd/grad.hpp>
#include <spool/autograd/grad_mode.hpp>
#include <spool/autograd/gradcheck.hpp>
#include <spool/autograd/hook.hpp>
#include <spool/autograd/observer.hpp>
#include <spool/autograd/profiler.hpp>
#include <spool/autograd/state_dict.hpp>
#include <spool/autograd/tensor.hpp>
