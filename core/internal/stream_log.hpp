#pragma once

#include <spool/core/generator.hpp>
#include <spool/core/internal/function_ref.hpp>
#include <vector>

namespace spool {

/// For a scope, records the streams that this thread takes from any generator, or hands them out
/// again. A replay leaves the generators alone, so other threads may go on drawing from them.
class StreamLog {
 public:
  enum class Mode : std::uint8_t { Record, Replay };

  StreamLog(std::vector<RandomStream>& streams, Mode mode);
  StreamLog(const StreamLog&) = delete;
  StreamLog& operator=(const StreamLog&) = delete;
  ~StreamLog();

 private:
  friend class Generator;
  static RandomStream draw(StreamLog* log, FunctionRef<RandomStream()> fresh);

  std::vector<RandomStream>& streams_;
  Mode mode_;
  StreamLog* outer_;
  std::size_t replayed_ = 0;
};

}  // namespace spool
