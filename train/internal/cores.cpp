#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <spool/core/threads.hpp>
#include <spool/train/internal/cores.hpp>
#include <string>
#include <vector>

namespace spool::distributed {
namespace {

Cores cores_of(pid_t process) {
  cpu_set_t set{};
  Cores cores;
  if (sched_getaffinity(process, sizeof set, &set) != 0) return cores;
  for (std::size_t core = 0; core < cores.size(); ++core) cores[core] = CPU_ISSET(core, &set);
  return cores;
}

// Open MPI's default is a core for each of two ranks, and a socket for each of more.
bool is_bound_by_default() {
  const auto is_set = [](const char* name) {
    return std::getenv((std::string("OMPI_MCA_") + name).c_str()) != nullptr;
  };
  constexpr std::array kChoices = {"hwloc_base_binding_policy", "hwloc_base_cpu_set",
                                   "hwloc_base_cpu_list",       "rmaps_base_mapping_policy",
                                   "rmaps_base_cpus_per_rank",  "orte_rankfile",
                                   "rmaps_rank_file_path"};
  return is_set("orte_bound_at_launch") && std::ranges::none_of(kChoices, is_set);
}

}  // namespace

Placement own_placement() {
  return {cores_of(0), is_bound_by_default() ? cores_of(getppid()) : Cores()};
}

Share share_of(std::span<const Placement> host, int index) {
  Cores used;
  for (const Placement& rank : host) used |= rank.own;
  // A binding that nobody asked for is given up if it leaves cores idle.
  std::vector<Cores> allowed;
  for (const Placement& rank : host) {
    allowed.push_back((rank.spare & ~used).any() ? rank.own | rank.spare : rank.own);
  }
  double cores = 1e-9;  // So that thirds add up.
  for (std::size_t core = 0; core < used.size(); ++core) {
    if (!allowed[index][core]) continue;
    const auto sharers = std::ranges::count_if(allowed, [&](const Cores& c) { return c[core]; });
    cores += 1 / static_cast<double>(sharers);
  }
  return {allowed[index], std::max(1, static_cast<int>(cores)), cores < 1};
}

void take(const Share& share) {
  if (share.cores.none()) return;  // The host has more than a cpu_set_t holds.
  const bool is_chosen =
      std::getenv("OMP_NUM_THREADS") != nullptr || get_num_threads() != omp_get_max_threads();
  cpu_set_t set{};
  for (std::size_t core = 0; core < share.cores.size(); ++core) {
    if (share.cores[core]) CPU_SET(core, &set);
  }
  sched_setaffinity(0, sizeof set, &set);
  if (!is_chosen) set_num_threads(share.threads);
}

}  // namespace spool::distributed
