#pragma once

#include <atomic>
#include <deque>
#include <span>
#include <spool/core/array.hpp>

namespace spool::distributed {

/// Sums arrays over the ranks of one host, through memory that they share. The elements pass in
/// pieces that stay in cache. Each rank adds up one slice of a piece and the others copy that, so
/// all get the same bits. Nothing here waits.
class HostSums {
 public:
  static constexpr int64_t kPieceBytes = 128 << 10;
  static constexpr int64_t kPiecesAtOnce = 4;

  /// What one rank writes and all read. The counts are of pieces, since the start.
  struct Mailbox {
    alignas(64) std::atomic<int64_t> posted = 0;  ///< The others' slices are here.
    std::atomic<int64_t> summed = 0;              ///< So is the sum of its own.
    std::atomic<int64_t> collected = 0;           ///< It has copied the others' sums.
    alignas(64) std::byte pieces[kPiecesAtOnce][kPieceBytes];
  };

  /// Takes each rank's mailbox, newly made.
  HostSums(std::span<Mailbox> mailboxes, int rank) : mailboxes_(mailboxes), rank_(rank) {}

  /// `to` is laid out as `from`, or is `from`. All ranks start the same sums in the same order.
  void start(const Array& to, const Array& from);
  /// Does all that the other ranks' progress allows, and says whether that was anything.
  bool advance();
  bool is_done() const { return pieces_.empty(); }

 private:
  struct Piece {
    Array to;
    Array from;
  };

  int ranks() const { return static_cast<int>(mailboxes_.size()); }
  Mailbox& own() const { return mailboxes_[rank_]; }
  int64_t least(std::atomic<int64_t> Mailbox::* count) const;
  const Piece& piece(int64_t number) const { return pieces_[number - own().collected]; }
  Array slice(const Array& piece, int owner) const;
  Array in_mailbox(int rank, int64_t number, int owner) const;

  void post(int64_t number);
  void sum(int64_t number);
  void collect(int64_t number);

  std::span<Mailbox> mailboxes_;
  int rank_;
  std::deque<Piece> pieces_;  // Those not yet collected.
};

}  // namespace spool::distributed
