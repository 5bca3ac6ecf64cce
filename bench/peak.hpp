#pragma once

namespace spool::kernels {

/// The float32 GFLOP/s of all compute threads when they do nothing but multiply and add.
double measure_peak_gflops();

}  // namespace spool::kernels
