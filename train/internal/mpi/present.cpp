// spool::distributed on MPI, whose own errors end the job with a message.

#include <mpi.h>

#include <array>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <spool/core/internal/check.hpp>
#include <spool/train/internal/cores.hpp>
#include <spool/train/internal/host_sums.hpp>
#include <spool/train/internal/ranks.hpp>
#include <spool/train/internal/shared_memory.hpp>
#include <thread>

namespace spool::distributed {
namespace {

// MPI counts in int, so a longer array takes several operations.
constexpr int64_t kMostAtOnce = 1 << 30;

MPI_Datatype type_of(DType dtype) {
  if (dtype == DType::Float32) return MPI_FLOAT;
  if (dtype == DType::Float64) return MPI_DOUBLE;
  return dtype == DType::Int64 ? MPI_INT64_T : MPI_C_FLOAT_COMPLEX;
}

// The ranks on this host, and which of them this is.
std::pair<std::vector<Placement>, int> survey_host() {
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  int index = 0;
  int count = 0;
  MPI_Comm_rank(host, &index);
  MPI_Comm_size(host, &count);
  std::vector<Placement> placements(count, own_placement());
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, placements.data(), sizeof(Placement), MPI_BYTE, host);
  MPI_Comm_free(&host);
  return {placements, index};
}

bool wants_shared_memory() {
  const char* setting = std::getenv("SPOOL_SHARED_MEMORY");
  return setting == nullptr || std::string_view(setting) != "0";
}

class Mpi final : public Transport {
 public:
  Mpi() {
    // Open MPI's default for few ranks sums up a tree and back, which takes twice as long as a
    // ring. With many, Rabenseifner's algorithm needs fewer rounds, and each round needs a poll.
    setenv("OMPI_MCA_coll_libnbc_iallreduce_algorithm", launched_ranks() < 4 ? "1" : "3", 0);
    int threading = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (Queue& queue : queues_) MPI_Comm_dup(MPI_COMM_WORLD, &queue.communicator);
    const auto [host, index] = survey_host();
    const Share share = share_of(host, index);
    take(share);
    shares_a_core = share.is_crowded;
    if (size > 1 && std::ssize(host) == size) share_memory();
    // Within a host, sending is copying, and would only take time from the kernels.
    if (std::ssize(host) < size && threading >= MPI_THREAD_SERIALIZED) {
      poller_ = std::jthread([this](const std::stop_token& stop) { keep_gradients_moving(stop); });
    }
  }

  Array start_reduce(Lane lane, Array own, ReduceOp op) override {
    const std::scoped_lock lock(mutex_);
    const bool on_host = host_sums_ && lane == Lane::Gradients && op == ReduceOp::Sum;
    // Open MPI's ring cannot work in place.
    Array to = on_host && own.is_held_only_by(1) ? own : Array::empty_like(own);
    if (on_host) {
      host_sums_->start(to, own);
      return to;
    }
    MPI_Op combine = op == ReduceOp::Sum ? MPI_SUM : op == ReduceOp::Min ? MPI_MIN : MPI_MAX;
    for (int64_t done = 0; done < to.numel(); done += kMostAtOnce) {
      const int64_t offset = done * size_of(to.dtype());
      MPI_Iallreduce(own.data() + offset, to.data() + offset,
                     std::min(kMostAtOnce, to.numel() - done), type_of(to.dtype()), combine,
                     queue(lane).communicator, queue(lane).add(to, own));
    }
    if (lane == Lane::Gradients) has_gradients_.notify_one();
    return to;
  }

  void start_broadcast(Lane lane, const Array& array, int root) override {
    const std::scoped_lock lock(mutex_);
    const int64_t bytes = array.numel() * size_of(array.dtype());
    for (int64_t done = 0; done < bytes; done += kMostAtOnce) {
      MPI_Ibcast(array.data() + done, std::min(kMostAtOnce, bytes - done), MPI_BYTE, root,
                 queue(lane).communicator, queue(lane).add(array));
    }
  }

  void start_gather(Lane lane, const Array& rows) override {
    const std::scoped_lock lock(mutex_);
    MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, rows.data(), rows.size(1), MPI_BYTE,
                   queue(lane).communicator, queue(lane).add(rows));
  }

  Progress poll(Lane lane) override {
    const std::scoped_lock lock(mutex_);
    const Progress unfinished =
        host_sums_ && host_sums_->advance() ? Progress::Moving : Progress::Waiting;
    for (auto& running = queue(lane).running; !running.empty(); running.pop_front()) {
      int done = 0;
      MPI_Test(&running.front().request, &done, MPI_STATUS_IGNORE);
      if (done == 0) return unfinished;
    }
    const bool is_summing = lane == Lane::Gradients && host_sums_ && !host_sums_->is_done();
    return is_summing ? unfinished : Progress::Done;
  }

  void close() override {
    poller_ = {};
    MPI_Finalize();
  }
  void abort(int status) override {
    poller_ = {};
    MPI_Abort(MPI_COMM_WORLD, status);
  }

 private:
  struct Operation {
    MPI_Request request;
    std::array<Array, 2> arrays;
  };
  struct Queue {
    MPI_Request* add(const Array& a, const Array& b = {}) {
      return &running.emplace_back(Operation{MPI_REQUEST_NULL, {a, b}}).request;
    }
    MPI_Comm communicator = MPI_COMM_NULL;
    std::deque<Operation> running;
  };

  Queue& queue(Lane lane) { return queues_[static_cast<int>(lane)]; }

  // Unless all ranks get the memory, gradients go the way of everything else. MPI's own shared
  // windows will not do: where /dev/shm is short of room, making one hangs.
  void share_memory() {
    using Mailbox = HostSums::Mailbox;
    SharedMemory::Address address;
    if (rank == 0) address = memory_.emplace(sizeof(Mailbox) * size).address();
    MPI_Bcast(&address, sizeof address, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (rank != 0) memory_.emplace(address);

    auto* mailboxes = static_cast<Mailbox*>(memory_->data());
    int is_ready = mailboxes != nullptr && wants_shared_memory() ? 1 : 0;
    if (is_ready != 0) new (mailboxes + rank) Mailbox;
    MPI_Allreduce(MPI_IN_PLACE, &is_ready, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (is_ready != 0) host_sums_.emplace(std::span(mailboxes, size), rank);
  }

  // MPI moves a message on only while it is called, and one fused op can be most of a backward.
  void keep_gradients_moving(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::unique_lock lock(mutex_);
      has_gradients_.wait(lock, stop, [&] { return !queue(Lane::Gradients).running.empty(); });
      lock.unlock();
      std::this_thread::sleep_for(std::chrono::microseconds(250));
      poll(Lane::Gradients);
    }
  }

  std::optional<SharedMemory> memory_;
  std::optional<HostSums> host_sums_;  // If all ranks are on one host.
  std::array<Queue, 2> queues_;
  std::mutex mutex_;  // For those, and for MPI.
  std::condition_variable_any has_gradients_;
  std::jthread poller_;
};

}  // namespace

void init() {
  const int launched = launched_ranks();
  if (launched == 0 || has_joined()) return;
  int started = 0;
  MPI_Initialized(&started);
  check(started == 0, "distributed::init starts MPI itself; call it in place of MPI_Init");
  join(*new Mpi);
  check(world_size() >= launched,
        "{} ranks were launched, but MPI finds {}. Under Slurm, use srun --mpi=pmix or mpirun",
        launched, world_size());
}

}  // namespace spool::distributed
