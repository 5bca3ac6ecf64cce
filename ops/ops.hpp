#pragma once

#include <spool/ops/activation.hpp>
#include <spool/ops/assign.hpp>
#include <spool/ops/batch_norm.hpp>
#include <spool/ops/binary.hpp>
#include <spool/ops/conv.hpp>
#include <spool/ops/create.hpp>
#include <spool/ops/cross_entropy.hpp>
#include <spool/ops/join.hpp>
#include <spool/ops/pool.hpp>
#include <spool/ops/print.hpp>
#include <spool/ops/product.hpp>
#include <spool/ops/random.hpp>
#include <spool/ops/reduce.hpp>
#include <spool/ops/unary.hpp>
#include <spool/ops/view.hpp>
