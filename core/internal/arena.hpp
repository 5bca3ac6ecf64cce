#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <utility>

namespace spool {

/// Carves large blocks out of mapped chunks, best fit first, and merges them again when freed.
/// Memory freed at one size thus serves any other, which bounds the pool under changing shapes.
/// Not thread-safe.
class Arena {
 public:
  /// Null if the system has no more memory.
  std::byte* allocate(std::int64_t bytes);
  void free(std::byte* data, std::int64_t bytes);
  /// Gives every free page back to the system.
  void release();
  std::int64_t reserved() const { return reserved_; }

 private:
  using Spans = std::map<std::byte*, std::int64_t>;

  void open_up(std::int64_t bytes);
  bool map_chunk(std::int64_t at_least);
  void unmap_free_chunks();
  void add_gap(std::byte* data, std::int64_t bytes);
  void remove_gap(Spans::iterator gap);

  Spans chunks_;
  Spans gaps_;
  std::set<std::pair<std::int64_t, std::byte*>> gaps_by_size_;
  // The end of the newest chunk. It is the last resort, since it takes no memory until it is used.
  std::span<std::byte> untouched_;
  std::int64_t reserved_ = 0;
};

}  // namespace spool
