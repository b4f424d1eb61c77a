#include <cstdlib>
#include <string_view>

#include "analyzer/comm/network.hpp"

namespace scout {
namespace {

/// The rank that a launcher gave this process.
const char* launched_rank() {
  // Open MPI; PMIx; PMI (MPICH, Intel MPI, Flux, Cray); PALS; ALPS; MVAPICH's own launcher.
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID", "PALS_RANKID", "ALPS_APP_PE",
                           "MV2_COMM_WORLD_RANK"}) {
    if (const char* rank = std::getenv(name)) return rank;
  }
  // Slurm gives a batch script a task id too, but only the tasks of srun a step. A step of one task, such as an
  // interactive shell, needs no MPI.
  const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  return tasks != nullptr && std::string_view(tasks) != "1" ? std::getenv("SLURM_PROCID") : nullptr;
}

}  // namespace

bool is_launched() { return launched_rank() != nullptr; }

bool is_first_launched() { return !is_launched() || std::string_view(launched_rank()) == "0"; }

}  // namespace scout
