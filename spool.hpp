#pragma once

#include <spool/autograd/autograd.hpp>
#include <spool/core/core.hpp>
#include <spool/ops/ops.hpp>
