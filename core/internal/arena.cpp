#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <spool/core/internal/arena.hpp>
#include <spool/core/internal/arithmetic.hpp>

namespace spool {
namespace {

constexpr std::int64_t kHugePage = std::int64_t{2} << 20;
constexpr std::int64_t kMinChunk = 32 * kHugePage;

}  // namespace

std::byte* Arena::allocate(std::int64_t bytes) {
  auto best = gaps_by_size_.lower_bound({bytes, nullptr});
  while (best == gaps_by_size_.end()) {
    if (untouched_.empty()) {
      unmap_free_chunks();  // They are all too small, and the new chunk can do their work.
      if (!map_chunk(bytes)) return nullptr;
    }
    open_up(bytes);
    best = gaps_by_size_.lower_bound({bytes, nullptr});
  }
  const auto [size, data] = *best;
  remove_gap(gaps_.find(data));
  if (size > bytes) add_gap(data + bytes, size - bytes);
  return data;
}

void Arena::free(std::byte* data, std::int64_t bytes) {
  // Chunks may happen to touch, but a gap never spans two.
  if (const auto next = gaps_.find(data + bytes);
      next != gaps_.end() && !chunks_.contains(next->first)) {
    bytes += next->second;
    remove_gap(next);
  }
  if (auto previous = gaps_.lower_bound(data);
      previous != gaps_.begin() && !chunks_.contains(data)) {
    --previous;
    if (previous->first + previous->second == data) {
      data = previous->first;
      bytes += previous->second;
      remove_gap(previous);
    }
  }
  add_gap(data, bytes);
}

// Enough for `bytes`, together with any gap just before.
void Arena::open_up(std::int64_t bytes) {
  if (const auto last = gaps_.lower_bound(untouched_.data());
      last != gaps_.begin() && !chunks_.contains(untouched_.data())) {
    const auto [data, size] = *std::prev(last);
    if (data + size == untouched_.data()) bytes -= size;
  }
  const std::int64_t opened = std::min<std::int64_t>(bytes, std::ssize(untouched_));
  free(untouched_.data(), opened);
  untouched_ = untouched_.subspan(opened);
}

void Arena::release() {
  unmap_free_chunks();
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  for (const auto& [data, bytes] : gaps_) {
    void* first = data;
    auto space = static_cast<std::size_t>(bytes);
    if (std::align(page, page, first, space) != nullptr) {
      madvise(first, space / page * page, MADV_DONTNEED);
    }
  }
}

bool Arena::map_chunk(std::int64_t at_least) {
  const std::int64_t bytes = std::max(kMinChunk, round_up(at_least, kHugePage));
  void* mapping = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return false;
#ifdef MADV_HUGEPAGE
  madvise(mapping, bytes, MADV_HUGEPAGE);  // Strided kernels would otherwise wait on the TLB.
#endif
  auto* data = static_cast<std::byte*>(mapping);
  chunks_.emplace(data, bytes);
  untouched_ = {data, static_cast<std::size_t>(bytes)};
  reserved_ += bytes;
  return true;
}

void Arena::unmap_free_chunks() {
  std::erase_if(chunks_, [this](const auto& chunk) {
    const auto gap = gaps_.find(chunk.first);
    const bool is_newest = untouched_.data() + untouched_.size() == chunk.first + chunk.second;
    const std::int64_t opened = chunk.second - (is_newest ? std::ssize(untouched_) : 0);
    if (gap == gaps_.end() || gap->second != opened) return false;
    if (is_newest) untouched_ = {};
    remove_gap(gap);
    munmap(chunk.first, chunk.second);
    reserved_ -= chunk.second;
    return true;
  });
}

void Arena::add_gap(std::byte* data, std::int64_t bytes) {
  gaps_.emplace(data, bytes);
  gaps_by_size_.emplace(bytes, data);
}

void Arena::remove_gap(Spans::iterator gap) {
  gaps_by_size_.erase({gap->second, gap->first});
  gaps_.erase(gap);
}

}  // namespace spool
