#include <algorithm>
#include <spool/ops/ops.hpp>
#include <spool/train/internal/host_sums.hpp>
#include <spool/train/internal/shared_memory.hpp>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;
using distributed::HostSums;

TEST_CASE("ranks on one host get the sum, in place or not, in whatever order they move") {
  constexpr int64_t kLong = HostSums::kPieceBytes * HostSums::kPiecesAtOnce + 1;
  for (const int ranks : {2, 3, 5}) {
    std::vector<HostSums::Mailbox> mailboxes(ranks);
    std::vector<HostSums> all;
    all.reserve(ranks);
    for (int rank = 0; rank < ranks; ++rank) all.emplace_back(mailboxes, rank);
    const auto move_one = [&] { all[randint(0, ranks, {}).item<int64_t>()].advance(); };

    std::vector<std::pair<Tensor, Tensor>> results;
    for (const int64_t size : {int64_t{1}, kLong, int64_t{0}, int64_t{77}}) {
      // Whole numbers, whose sum does not depend on the order.
      const DType dtype = size == 77 ? DType::Float64 : DType::Float32;
      const Tensor rows = cast(randint(-99, 99, {ranks, size}), dtype);
      const Tensor expected = sum(rows, 0);
      for (int rank = 0; rank < ranks; ++rank) {
        const Tensor own = rows[rank];
        results.emplace_back(rank % 2 == 0 ? own : zeros({size}, dtype), expected);
        all[rank].start(results.back().first.array(), own.array());
        move_one();
      }
    }
    for (int i = 0; i < 10'000 && !std::ranges::all_of(all, &HostSums::is_done); ++i) move_one();
    for (const auto& [actual, expected] : results) CHECK(identical(actual, expected));
  }
}

TEST_CASE("shared memory is joined by its address, and no other file in its place") {
  using distributed::SharedMemory;
  const SharedMemory made(5000);
  const SharedMemory joined(made.address());
  REQUIRE((made.data() != nullptr && joined.data() != nullptr));
  static_cast<char*>(made.data())[4999] = 'x';
  CHECK(static_cast<char*>(joined.data())[4999] == 'x');

  const SharedMemory other(5000);
  SharedMemory::Address mistaken = made.address();
  mistaken.descriptor = other.address().descriptor;
  CHECK(SharedMemory(mistaken).data() == nullptr);
  CHECK(SharedMemory(SharedMemory::Address()).data() == nullptr);
}
