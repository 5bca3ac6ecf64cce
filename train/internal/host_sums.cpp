#include <algorithm>
#include <spool/kernels/binary.hpp>
#include <spool/kernels/copy.hpp>
#include <spool/train/internal/host_sums.hpp>

namespace spool::distributed {

static_assert(std::atomic<int64_t>::is_always_lock_free, "a lock would not span processes");

void HostSums::start(const Array& to, const Array& from) {
  const int64_t most = kPieceBytes / size_of(to.dtype());
  for (int64_t first = 0; first < to.numel(); first += most) {
    const Shape shape{std::min(most, to.numel() - first)};
    pieces_.push_back({to.view(shape, {1}, first), from.view(shape, {1}, first)});
  }
}

bool HostSums::advance() {
  for (bool has_moved = false;; has_moved = true) {
    const int64_t started = own().collected + std::ssize(pieces_);
    if (own().summed < least(&Mailbox::posted)) {
      sum(own().summed);
    } else if (own().collected < least(&Mailbox::summed)) {
      collect(own().collected);
    } else if (own().posted < std::min(started, least(&Mailbox::collected) + kPiecesAtOnce)) {
      post(own().posted);
    } else {
      return has_moved;
    }
  }
}

int64_t HostSums::least(std::atomic<int64_t> Mailbox::* count) const {
  int64_t least = INT64_MAX;
  for (const Mailbox& mailbox : mailboxes_) least = std::min(least, (mailbox.*count).load());
  return least;
}

Array HostSums::slice(const Array& piece, int owner) const {
  const int64_t first = piece.numel() * owner / ranks();
  return piece.sliced(0, first, piece.numel() * (owner + 1) / ranks() - first);
}

Array HostSums::in_mailbox(int rank, int64_t number, int owner) const {
  const Array& like = piece(number).to;
  std::byte* bytes = mailboxes_[rank].pieces[number % kPiecesAtOnce];
  return slice(Array::borrow(bytes, like.shape(), {1}, like.dtype()), owner);
}

void HostSums::post(int64_t number) {
  for (int owner = 0; owner < ranks(); ++owner) {
    if (owner == rank_) continue;
    kernels::copy(in_mailbox(rank_, number, owner), slice(piece(number).from, owner));
  }
  ++own().posted;
}

void HostSums::sum(int64_t number) {
  const Array total = slice(piece(number).to, rank_);
  Array so_far = slice(piece(number).from, rank_);
  for (int other = 0; other < ranks(); ++other) {
    if (other == rank_) continue;
    kernels::map(kernels::add, total, {so_far, in_mailbox(other, number, rank_)});
    so_far = total;
  }
  kernels::copy(in_mailbox(rank_, number, rank_), so_far);
  ++own().summed;
}

void HostSums::collect(int64_t number) {
  for (int owner = 0; owner < ranks(); ++owner) {
    if (owner == rank_) continue;
    kernels::copy(slice(piece(number).to, owner), in_mailbox(owner, number, owner));
  }
  pieces_.pop_front();
  ++own().collected;
}

}  // namespace spool::distributed
