#include <numeric>
#include <random>
#include <spool/core/core.hpp>

#include "support/checks.hpp"

using namespace spool;
using namespace spool::test;

namespace {

// Where each element lies, in row-major order, by the definition of strides.
std::vector<const float*> addresses(const Array& array) {
  std::vector<const float*> result;
  for (int64_t i = 0; i < array.numel(); ++i) {
    const float* address = array.data<float>();
    for (int64_t axis = array.dim() - 1, rest = i; axis >= 0; rest /= array.size(axis--)) {
      address += rest % array.size(axis) * array.stride(axis);
    }
    result.push_back(address);
  }
  return result;
}

Array random_view(Array array, std::mt19937& bits) {
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(bits() % limit); };
  for (int64_t steps = below(4); steps > 0; --steps) {
    const int64_t axis = below(array.dim());
    const int64_t size = array.size(axis);
    switch (below(5)) {
      case 0: array = array.transposed(axis, below(array.dim())); break;
      case 1: array = array.sliced(axis, size - 1, size, -1); break;
      case 2: array = array.sliced(axis, 0, (size + 1) / 2, 1 + below(2)); break;
      case 3: array = array.selected(axis, below(size)).unsqueezed(below(array.dim())); break;
      default: array = array.broadcast_to(array.shape().inserted(0, 2));
    }
  }
  return array;
}

Shape random_factors(int64_t count, std::mt19937& bits) {
  Shape shape;
  for (int i = 0; i < 3; ++i) {
    shape.push_back(std::gcd(count, static_cast<int64_t>(1 + bits() % 12)));
    count /= shape.back();
  }
  return shape.joined({count});
}

// Philox4x32-10 as its paper gives it.
using Words = std::array<std::uint32_t, 4>;
Words philox(Words counter, std::array<std::uint32_t, 2> key) {
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = 0xD2511F53ULL * counter[0];
    const std::uint64_t second = 0xCD9E8D57ULL * counter[2];
    counter = {static_cast<std::uint32_t>(second >> 32U) ^ counter[1] ^ key[0],
               static_cast<std::uint32_t>(second),
               static_cast<std::uint32_t>(first >> 32U) ^ counter[3] ^ key[1],
               static_cast<std::uint32_t>(first)};
    key = {key[0] + 0x9E3779B9U, key[1] + 0xBB67AE85U};
  }
  return counter;
}

}  // namespace

TEST_CASE("what an array says of its layout agrees with its addresses") {
  std::mt19937 bits(7);  // NOLINT(*-msc32-c,*-msc51-cpp,*-random-generator-seed)
  const Array whole = Array::empty({2, 3, 4}, DType::Float32);
  int reshapes = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const Array view = random_view(whole, bits);
    INFO("shape ", view.shape(), ", strides ", view.strides());
    const std::vector<const float*> at = addresses(view);
    std::vector<const float*> sorted = at;
    std::ranges::sort(sorted);
    std::vector<const float*> run(at.size());
    std::ranges::iota(run, view.data<const float>());
    CHECK(view.is_contiguous() == (at == run));
    CHECK(view.is_dense() == (sorted == run));
    CHECK(view.is_broadcast() == (std::ranges::adjacent_find(sorted) != sorted.end()));
    CHECK(Array::empty_like(view).is_dense());

    const Array other = random_view(whole, bits);
    const std::vector<const float*> others = addresses(other);
    if (std::ranges::find_first_of(at, others) != at.end()) CHECK(view.may_overlap(other));
    if (const auto reshaped = view.reshaped(random_factors(view.numel(), bits))) {
      CHECK((addresses(*reshaped) == at));
      reshapes += view.is_contiguous() ? 0 : 1;
    }
  }
  CHECK(reshapes > 100);
  CHECK_FALSE(whole.selected(0, 0).may_overlap(whole.selected(0, 1)));
}

TEST_CASE("views share their storage and its version, and keep it alive") {
  const int64_t before = memory_stats().live;
  Array whole = Array::empty({4, 5}, DType::Float64);
  Array row = whole.selected(0, 2);
  row.mark_written();
  CHECK(whole.version() == 1);
  whole = Array();
  CHECK(memory_stats().live == before + 160);
  row = Array();
  CHECK(memory_stats().live == before);
}

// Otherwise max(x, 0.5) and sum(x, true) would reduce over an axis.
static_assert(!std::is_convertible_v<double, Ints> && !std::is_convertible_v<bool, Ints>);
static_assert(std::is_convertible_v<int, Ints> && std::is_convertible_v<std::size_t, Ints>);

TEST_CASE("impossible shapes are refused") {
  check_error([] { Array::empty({2, -1}, DType::Float32); }, {"[2, -1]", "negative"});
  check_error([] { Array::empty({INT64_MAX, 0, 2}, DType::Float32); }, {"too many"});
  check_error([] { Shape::filled(9, 1); }, {"at most 8"});
  check_error([] { broadcast_shapes("op", {2, 3}, {2}); }, {"op", "[2, 3]", "[2]"});
  CHECK(broadcast_shapes("op", {3, 1}, {0}) == Shape{3, 0});
}

TEST_CASE("random numbers are Philox4x32-10's") {
  // The known answers that its authors publish with Random123.
  CHECK((philox({}, {}) == Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  CHECK((philox({~0U, ~0U, ~0U, ~0U}, {~0U, ~0U}) ==
         Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  CHECK((philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, {0xa4093822, 0x299f31d0}) ==
         Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));

  // A batch of 256 holds the first words of 64 counters, then their second words, and so on.
  std::vector<double> expected;
  for (std::uint32_t i = 0; i < 20'000; ++i) {
    const Words words =
        philox({i / 256 * 64 + i % 64, 0, 0x13198a2e, 0x03707344}, {0xa4093822, 0x299f31d0});
    expected.push_back((words[i % 256 / 64] >> 8U) * 0x1p-24);
  }
  for_each_simd_target([&] {
    Generator generator;
    generator.set_state({.seed = 0x299f31d0a4093822, .index = 0x0370734413198a2e});
    check_values(rand({20'000}, {.generator = &generator}), expected, 0);
  });
}
