#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

namespace spool::kernels {

/// Memory that a thread will need next. While a product keeps the multipliers busy, the path to
/// memory is idle, so the product's inner loop fetches these bytes into the cache. Nothing reads
/// them, so they may have been freed by then.
class Lookahead {
 public:
  using Bytes = std::span<const std::byte>;

  /// Not inline, or the compiler would look it up again within loops.
  static Lookahead& of_this_thread();

  void clear() { count_ = 0; }

  /// What is added last is fetched first. Only a few can be pending, and further ones are ignored.
  void expect(const void* start, std::size_t bytes) {
    if (count_ < pending_.size())
      pending_[count_++] = {static_cast<const std::byte*>(start), bytes};
  }

  /// The next bytes to fetch, if there are any.
  Bytes take(std::size_t most) {
    if (count_ == 0) return {};
    Bytes& rest = pending_[count_ - 1];
    const Bytes taken = rest.first(std::min(most, rest.size()));
    rest = rest.subspan(taken.size());
    if (rest.empty()) --count_;
    return taken;
  }

  /// To the second-level cache, since the first holds the product's operands. GCC would take this
  /// for a function without effect, and drop the call, unless it inlines it first.
  [[gnu::always_inline]] static void fetch(const std::byte* address) {
    __builtin_prefetch(address, 0, 2);
  }

 private:
  std::array<Bytes, 4> pending_;
  std::size_t count_ = 0;
};

}  // namespace spool::kernels
