#pragma once

#include <spool/nn/activation.hpp>
#include <spool/nn/batch_norm.hpp>
#include <spool/nn/clone.hpp>
#include <spool/nn/containers.hpp>
#include <spool/nn/conv.hpp>
#include <spool/nn/dropout.hpp>
#include <spool/nn/init.hpp>
#include <spool/nn/linear.hpp>
#include <spool/nn/module.hpp>
#include <spool/nn/pool.hpp>
#include <spool/nn/sequential.hpp>
#include <spool/nn/shape.hpp>
#include <spool/nn/summary.hpp>
