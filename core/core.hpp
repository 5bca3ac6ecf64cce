#pragma once

#include <spool/core/array.hpp>
#include <spool/core/dims.hpp>
#include <spool/core/dtype.hpp>
#include <spool/core/error.hpp>
#include <spool/core/generator.hpp>
#include <spool/core/memory.hpp>
#include <spool/core/precision.hpp>
#include <spool/core/simd.hpp>
#include <spool/core/threads.hpp>
