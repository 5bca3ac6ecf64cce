#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <spool/core/internal/log.hpp>
#include <spool/train/internal/ranks.hpp>
#include <sstream>
#include <thread>

namespace spool::distributed {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

Transport* joined = nullptr;
pid_t joined_process = 0;
bool out_of_step = false;
std::optional<Clock::time_point> deadline;

// What a rank brings to a meeting. All meetings have this one size.
struct Record {
  std::size_t hash;
  int64_t length;
  std::byte note[kNoteBytes];
};

// Each rank's `bytes`, padded with zeros, as a row of `width`.
Array gather(const void* bytes, int64_t count, int64_t width) {
  const Array rows = Array::empty({joined->size, width}, DType::UInt8);
  std::byte* own = rows.data() + joined->rank * width;
  std::memset(own, 0, width);
  std::memcpy(own, bytes, count);
  joined->start_gather(Lane::Calls, rows);
  wait_for(Lane::Calls);
  return rows;
}

[[noreturn]] void fail_with_difference(std::string_view what, std::span<const Record> records,
                                       int other) {
  const int64_t width = std::ranges::max(records, {}, &Record::length).length;
  const Array texts = gather(what.data(), std::ssize(what), width);
  std::istringstream first(std::string(texts.data<char>(), records[0].length));
  std::istringstream second(std::string(texts.data<char>() + other * width, records[other].length));
  std::string a;
  std::string b;
  while (a == b && (first || second)) {
    if (!std::getline(first, a)) a = "has no more";
    if (!std::getline(second, b)) b = "has no more";
  }
  fail("the ranks disagree: rank 0 {}, but rank {} {}", a, other, b);
}

// A rank that has failed gives the others a moment to fail alike and finish what they write.
void leave(int status, void* /*unused*/) {
  if (getpid() != joined_process) return;  // A forked child is no rank.
  std::fflush(nullptr);
  if (status != 0) deadline = Clock::now() + 2s;
  try {
    meet("is exiting");
    return joined->close();
  } catch (const Error& error) {
    // NOLINTNEXTLINE(modernize-use-std-print): nothing may throw here.
    std::fprintf(stderr, "spool: rank %d ends the job: %s\n", joined->rank,
                 status == 0 ? error.what() : "it has failed");
  }
  joined->abort(status == 0 ? 1 : status);
}

}  // namespace

int rank() { return joined == nullptr ? 0 : joined->rank; }
int world_size() { return joined == nullptr ? 1 : joined->size; }

int launched_ranks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* text = std::getenv(name);
    const auto count = text == nullptr ? 0 : static_cast<int>(std::strtol(text, nullptr, 10));
    // A shell within an allocation is a Slurm step of one task, and launches nothing.
    if (count > (std::string_view(name).starts_with("SLURM") ? 1 : 0)) return count;
  }
  return std::getenv("PMIX_RANK") == nullptr ? 0 : 1;
}

void join(Transport& transport) {
  joined = &transport;
  joined_process = getpid();
  on_exit(leave, nullptr);
}

bool has_joined() { return joined != nullptr; }
Transport& transport() { return *joined; }
void fall_out_of_step() { out_of_step = true; }

// MPI's own waits spin. Here a wait that goes on sleeps for a small part of its length so far.
void wait_for(Lane lane) {
  if (world_size() == 1) return;
  Clock::time_point start = Clock::now();
  const Clock::duration patience = joined->shares_a_core ? 100us : 20ms;
  for (Progress progress{}; (progress = joined->poll(lane)) != Progress::Done;) {
    const Clock::time_point now = Clock::now();
    if (progress == Progress::Moving) start = now;
    check(!deadline || now < *deadline, "the other ranks did not come");
    if (now - start < patience) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<Clock::duration>((now - start) / 100, 2ms));
    }
  }
}

void meet(std::string_view what, const void* note, void* notes, std::size_t bytes) {
  if (world_size() == 1) return;
  check(!out_of_step, "rank {} cannot go on, since a backward that it shared has failed", rank());
  Record own{std::hash<std::string_view>()(what), std::ssize(what), {}};
  if (bytes > 0) std::memcpy(own.note, note, bytes);
  const Array rows = gather(&own, sizeof own, sizeof own);
  const std::span records(rows.data<const Record>(), joined->size);
  for (int each = 0; each < joined->size; ++each) {
    if (records[each].hash != records[0].hash) fail_with_difference(what, records, each);
    if (bytes > 0) std::memcpy(static_cast<char*>(notes) + each * bytes, records[each].note, bytes);
  }
}

}  // namespace spool::distributed
