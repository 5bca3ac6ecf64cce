#pragma once

#include <spool/autograd/autograd.hpp>
#include <spool/core/core.hpp>
#include <spool/nn/nn.hpp>
#include <spool/ops/ops.hpp>
#include <spool/optim/optim.hpp>
