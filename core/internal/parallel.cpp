#include <omp.h>

#include <atomic>
#include <bit>
#include <exception>
#include <spool/core/internal/contention.hpp>
#include <spool/core/internal/float_mode.hpp>
#include <spool/core/internal/parallel.hpp>
#include <spool/core/threads.hpp>
#include <utility>
#include <vector>

namespace spool {
namespace {

using std::int64_t;

// One thread's share of the pieces, on a cache line of its own.
struct alignas(64) Share {
  std::atomic<int64_t> next;
  int64_t end;
};

thread_local bool inside_piece = false;

struct InsidePiece {
  bool before = std::exchange(inside_piece, true);
  ~InsidePiece() { inside_piece = before; }
};

thread_local Contention contention;

int usable_threads() {
  const int threads = inside_piece || omp_in_parallel() != 0 ? 1 : get_num_threads();
  return threads == 1 || contention.wants_one_thread(Contention::Clock::now()) ? 1 : threads;
}

// Has each of the threads call `work(round)` for each round. They wait for each other in between.
void run_team(int threads, int64_t rounds, int64_t pieces_in_all, const auto& work) {
  const auto start = Contention::Clock::now();
  const std::uint64_t float_mode = FloatMode::current();
  std::exception_ptr failure;
  Contention::Clock::duration worked{};
#pragma omp parallel num_threads(threads)
  {
    const FloatMode same_mode(float_mode);
    const InsidePiece inside;
    Contention::Clock::duration own{};
    for (int64_t round = 0; round < rounds; ++round) {
      if (round > 0) {
#pragma omp barrier
      }
      const auto entered = Contention::Clock::now();
      try {
        work(round);
      } catch (...) {  // Only running out of memory gets here; it must not end the process.
#pragma omp critical(spool_failure)
        failure = std::current_exception();
      }
      own += Contention::Clock::now() - entered;
    }
    if (omp_get_thread_num() == 0) worked = own;
  }
  const auto end = Contention::Clock::now();
  contention.record(end, end - start - worked, worked / ceil_div(pieces_in_all, threads));
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

bool is_inside_piece() { return inside_piece; }

void parallel_for(int64_t count, int64_t grain, FunctionRef<void(int64_t, int64_t)> body) {
  if (count <= grain) {
    if (count > 0) body(0, count);
    return;
  }
  const int64_t pieces = ceil_div(count, grain);
  const auto run = [=](int64_t piece) {
    body(piece * grain, std::min(count, (piece + 1) * grain));
  };
  const int threads = usable_threads();
  if (threads == 1) {
    const InsidePiece inside;
    for (int64_t piece = 0; piece < pieces; ++piece) run(piece);
    return;
  }

  // Each thread starts on the same part of the range in every kernel, so it finds its data in its
  // own cache. When done it helps the others, so one delayed thread does not hold up the rest.
  std::vector<Share> shares(threads);
  for (int thread = 0; thread < threads; ++thread) {
    shares[thread].next.store(pieces * thread / threads, std::memory_order_relaxed);
    shares[thread].end = pieces * (thread + 1) / threads;
  }
  run_team(threads, 1, pieces, [run, threads, all = shares.data()](int64_t /*round*/) {
    for (int turn = 0; turn < threads; ++turn) {
      Share& share = all[(omp_get_thread_num() + turn) % threads];
      while (share.next.load(std::memory_order_relaxed) < share.end) {
        const int64_t piece = share.next.fetch_add(1, std::memory_order_relaxed);
        if (piece < share.end) run(piece);
      }
    }
  });
}

void parallel_rounds(int64_t rounds, int64_t count, int64_t grain,
                     FunctionRef<void(int64_t, int64_t, int64_t)> body) {
  // So that a team whose cores are taken away is soon given up.
  constexpr int64_t kRoundsAtOnce = 16;
  const int64_t pieces = ceil_div(count, grain);
  for (int64_t first = 0; pieces > 0 && first < rounds; first += kRoundsAtOnce) {
    const int64_t at_once = std::min(kRoundsAtOnce, rounds - first);
    run_team(usable_threads(), at_once, at_once * pieces, [=](int64_t round) {
      for (int64_t piece = omp_get_thread_num(); piece < pieces; piece += omp_get_num_threads()) {
        body(first + round, piece * grain, std::min(count, (piece + 1) * grain));
      }
    });
  }
}

void parallel_evenly(int64_t count, int64_t cost, FunctionRef<void(int64_t, int64_t)> body) {
  if (count <= grain_for(cost)) return parallel_for(count, grain_for(cost), body);
  // Rounding down, since a brief piece is soon taken by a thread that lacks its data.
  const auto most = static_cast<std::uint64_t>(ceil_div(count, grain_for(cost)));
  const auto pieces = static_cast<int64_t>(most < 8 ? std::bit_floor(most) : most / 8 * 8);
  const int64_t grain = ceil_div(count, pieces);
  parallel_for(count, grain < 1024 ? grain : round_up(grain, 64), body);  // Whole cache lines.
}

}  // namespace spool
