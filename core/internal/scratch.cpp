#include <cstddef>
#include <memory>
#include <spool/core/internal/scratch.hpp>
#include <vector>

namespace spool::detail {
namespace {

struct alignas(64) CacheLine {
  std::byte bytes[64];
};

// One buffer per level of nesting, so growing one never moves another.
struct Stack {
  std::vector<std::vector<CacheLine>> buffers;
  std::size_t depth = 0;
};

thread_local Stack stack;

}  // namespace

void* push_scratch(std::int64_t bytes) {
  if (stack.depth == stack.buffers.size()) stack.buffers.emplace_back();
  std::vector<CacheLine>& buffer = stack.buffers[stack.depth];
  const std::size_t lines = static_cast<std::size_t>(bytes) / sizeof(CacheLine) + 1;
  if (buffer.size() < lines) buffer = std::vector<CacheLine>(lines);
  ++stack.depth;
  return buffer.data();
}

void pop_scratch() { --stack.depth; }

}  // namespace spool::detail
