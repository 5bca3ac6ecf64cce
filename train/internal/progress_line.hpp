#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace spool {

/// How a pass over the data stands.
struct Progress {
  std::string_view label;
  std::int64_t done;
  std::int64_t total;
  double loss;
  double seconds;
  bool ended;
  std::int64_t resumed_at = 0;  ///< What was done before the clock started.
};

/// A loss or a score in a few digits.
std::string short_number(double value);

/// "epoch 1/4  50%  loss 0.4321  9000 samples/s  0:03 left", or "took 0:07" once ended.
std::string progress_line(const Progress& progress);

/// The same in at most `columns`, with a bar if there is room for one.
std::string progress_bar_line(const Progress& progress, int columns);

}  // namespace spool
