#include <sys/resource.h>

#include <deque>
#include <random>
#include <spool/core/core.hpp>
#include <spool/core/internal/pool.hpp>
#include <thread>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;

namespace {

constexpr int64_t kMiB = 1 << 20;

#ifndef __has_feature
#define __has_feature(name) 0
#endif

// Sanitizers touch shadow memory of their own.
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
constexpr bool kCanCountFaults = false;
#else
constexpr bool kCanCountFaults = kPooling;
#endif

int64_t page_faults() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_minflt;
}

// Keeps a few blocks of changing sizes, and says whether each kept its contents.
bool churn(unsigned seed, int rounds, int largest_exponent) {
  std::mt19937 bits(seed);
  std::deque<std::pair<Block, std::byte>> held;
  bool intact = true;
  for (int round = 0; round < rounds; ++round) {
    Block block(1 + bits() % (2U << bits() % largest_exponent));
    const auto mark = static_cast<std::byte>(bits());
    block.data()[0] = block.data()[block.size() - 1] = mark;
    intact &= reinterpret_cast<std::uintptr_t>(block.data()) % 64 == 0;
    held.emplace_back(std::move(block), mark);
    if (held.size() < 16) continue;
    const auto victim = held.begin() + bits() % held.size();
    const auto& [old, old_mark] = *victim;
    intact &= old.data()[0] == old_mark && old.data()[old.size() - 1] == old_mark;
    held.erase(victim);
  }
  return intact;
}

}  // namespace

TEST_CASE("live and peak bytes are counted") {
  const int64_t before = memory_stats().live;
  reset_peak_memory();
  {
    const Tensor small = empty({10});
    const Tensor large = empty({kMiB}, DType::UInt8);
    CHECK(memory_stats().live == before + 40 + kMiB);
  }
  CHECK(memory_stats().live == before);
  CHECK(memory_stats().peak == before + 40 + kMiB);
  reset_peak_memory();
  CHECK(memory_stats().peak == before);
}

TEST_CASE("a steady training step takes no page faults" * doctest::skip(!kCanCountFaults)) {
  const Tensor images = randn({16, 8, 32, 32});
  const Tensor weight = randn({16, 8, 3, 3}).set_requires_grad();
  const auto steps = [&](int count) {
    const int64_t before = page_faults();
    for (int i = 0; i < count; ++i) {
      weight.set_grad({});
      mean(max_pool2d(tanh(conv2d(images, weight)), 2)).backward();
    }
    return page_faults() - before;
  };
  with_threads(1, [&] {
    steps(3);
    CHECK(std::min({steps(3), steps(3), steps(3)}) == 0);  // The system may take a page away.
  });
}

TEST_CASE("the pool stays bounded under changing shapes, and can be released") {
  release_memory();
  const int64_t before = memory_stats().reserved;
  reset_peak_memory();
  CHECK(churn(1, 3000, 25));
  for (int64_t bytes = kMiB; bytes < 200 * kMiB; bytes += kMiB) const Block growing(bytes);
  CHECK(memory_stats().reserved - before <= 2 * memory_stats().peak + 64 * kMiB);
  release_memory();
  CHECK(memory_stats().reserved <= before);
}

TEST_CASE("releasing memory spares what is in use") {
  const Tensor first = ones({100'001});
  Tensor gap = ones({100'001});
  const Tensor last = ones({100'001});
  gap = Tensor();
  release_memory();
  check_values(sum(first + last), {200'002}, 0);
}

TEST_CASE("threads share the pool, and tensors outlive the thread that made them") {
  const int64_t before = memory_stats().live;
  std::array<Tensor, 4> results;
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (unsigned t = 0; t < results.size(); ++t) {
      threads.emplace_back([&results, t] {
        thread_local Tensor until_the_thread_ends;
        until_the_thread_ends = exp(leaf({0}));
        results[t] = until_the_thread_ends * churn(t, 2000, 18);
      });
    }
  }
  for (Tensor& result : results) check_values(std::exchange(result, {}), {1});
  CHECK(memory_stats().live == before);
}

TEST_CASE("running out of memory is an error" * doctest::skip(!kPooling)) {
  const int64_t before = memory_stats().live;
  check_error([] { empty({int64_t{1} << 55}); }, {"out of memory"});
  CHECK(memory_stats().live == before);
}
