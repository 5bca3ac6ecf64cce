#include <spool/core/generator.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/core/internal/local_generator.hpp>
#include <spool/core/internal/stream_log.hpp>
#include <utility>

namespace spool {
namespace {

thread_local StreamLog* innermost_log = nullptr;
thread_local Generator* local_generator = nullptr;

}  // namespace

StreamLog::StreamLog(std::vector<RandomStream>& streams, Mode mode)
    : streams_(streams), mode_(mode), outer_(std::exchange(innermost_log, this)) {}

StreamLog::~StreamLog() { innermost_log = outer_; }

RandomStream StreamLog::draw(StreamLog* log, FunctionRef<RandomStream()> fresh) {
  if (log == nullptr) return fresh();
  if (log->mode_ == Mode::Record) return log->streams_.emplace_back(draw(log->outer_, fresh));
  check(log->replayed_ < log->streams_.size(),
        "checkpoint: the function draws more random numbers than it did the first time");
  return log->streams_[log->replayed_++];
}

RandomStream Generator::next() {
  return StreamLog::draw(innermost_log, [this] { return RandomStream{seed_, next_index_++}; });
}

LocalGenerator::LocalGenerator(Generator& generator)
    : outer_(std::exchange(local_generator, &generator)) {}

LocalGenerator::~LocalGenerator() { local_generator = outer_; }

Generator& default_generator() {
  static Generator shared;
  return local_generator != nullptr ? *local_generator : shared;
}

void manual_seed(std::uint64_t seed) { default_generator().set_state({.seed = seed}); }

}  // namespace spool
