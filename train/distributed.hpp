#pragma once

// One program running as several processes, its ranks. Every rank makes the same calls from this
// header, in the same order and from one thread; otherwise they throw. With one rank they cost
// nothing.

#include <spool/autograd/state_dict.hpp>
#include <spool/data/loader.hpp>

namespace spool::distributed {

/// Joins the other ranks if mpirun or srun started the program, and shares out each host's cores
/// among its ranks. Call it first in main(), and link spool::distributed. A rank that exits with an
/// error, or while others wait for it, ends them all.
void init();

/// Which rank this is, counted from zero.
int rank();
/// How many ranks there are: 1 before init(), or without a launcher.
int world_size();

/// Makes `loader` serve this rank's share of each batch, in rank 0's order. Throws unless all
/// ranks' loaders have as many samples, the same settings and the same position.
void shard(data::DataLoader& loader);

/// Returns once every rank has called it.
void barrier();

/// How all_reduce() combines elements.
enum class ReduceOp : std::uint8_t { Sum, Min, Max };

/// The ranks' tensors, of one shape and dtype, combined elementwise. All get the same bits. Like
/// those below, the result has no history and `x` is left as it is.
Tensor all_reduce(const Tensor& x, ReduceOp op = ReduceOp::Sum);

/// Every rank's tensor. They may differ in shape and dtype, or be undefined.
std::vector<Tensor> all_gather(const Tensor& x);

/// The tensor of rank `src`. What the others pass is ignored.
Tensor broadcast(const Tensor& x, int src = 0);
/// The same for a state, such as a checkpoint that only one rank can read.
StateDict broadcast(const StateDict& state, int src = 0);

}  // namespace spool::distributed
