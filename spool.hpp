#pragma once

#include <spool/autograd/autograd.hpp>
#include <spool/core/core.hpp>
#include <spool/data/data.hpp>
#include <spool/io/io.hpp>
#include <spool/nn/nn.hpp>
#include <spool/ops/ops.hpp>
#include <spool/optim/optim.hpp>
#include <spool/train/train.hpp>
