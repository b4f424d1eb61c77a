#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string_view>

#include "analyzer/comm/network.hpp"

namespace scout {
namespace {

/// The variable that holds the rank which a launcher gave this process, if one did.
const char* rank_variable() {
  // Open MPI; PMIx; PMI (MPICH, Intel MPI, Flux, Cray); PALS; ALPS; MVAPICH's own launcher.
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID", "PALS_RANKID", "ALPS_APP_PE",
                           "MV2_COMM_WORLD_RANK"}) {
    if (std::getenv(name) != nullptr) return name;
  }
  // Slurm gives a batch script a task id too, but only the tasks of srun a step. A step of one task, such as an
  // interactive shell, needs no MPI.
  const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  const bool is_step = tasks != nullptr && std::string_view(tasks) != "1" && std::getenv("SLURM_PROCID") != nullptr;
  return is_step ? "SLURM_PROCID" : nullptr;
}

/// Whether a launcher gave another process the same rank as this one.
bool is_same_task(pid_t process) {
  const std::string own = fmt::format("{}={}", rank_variable(), std::getenv(rank_variable()));
  std::ifstream environment(fmt::format("/proc/{}/environ", process));
  for (std::string entry; std::getline(environment, entry, '\0');) {
    if (entry == own) return true;
  }
  return false;
}

/// When a process started, which tells it from earlier ones of the same id.
std::string start_time_of(pid_t process) {
  std::ifstream status(fmt::format("/proc/{}/stat", process));
  std::string field;
  std::getline(status, field, ')');
  for (int number = 3; number <= 22; ++number) status >> field;
  return field;
}

}  // namespace

bool is_launched() { return rank_variable() != nullptr; }

// Launchers give each task a process group of its own. A scout that leads its group is the whole task.
bool claim_launched_task() {
  const pid_t task = getpgrp();
  if (task == getpid() || !is_same_task(task)) return true;
  const char* of_job = std::getenv("PMIX_SERVER_TMPDIR");  // the launcher removes it
  std::error_code unknown;
  const std::filesystem::path folder = of_job != nullptr ? of_job : std::filesystem::temp_directory_path(unknown);
  const auto mark = folder / fmt::format("scout-task-{}-{}", task, start_time_of(task));
  return mknod(mark.c_str(), S_IFREG | 0600, 0) == 0 || errno != EEXIST;
}

// Open MPI would spend a fifth of a second on looking for networks, whose drivers also take memory.
void spare_network_on_one_node() {
  const char* all = std::getenv("OMPI_COMM_WORLD_SIZE");
  const char* here = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  if (all == nullptr || here == nullptr || std::string_view(all) != here) return;
  for (const char* choice : {"OMPI_MCA_pml", "OMPI_MCA_btl", "OMPI_MCA_mtl"}) {
    if (std::getenv(choice) != nullptr) return;
  }
  setenv("OMPI_MCA_pml", "ob1", 0);
  setenv("OMPI_MCA_btl", "^openib,ofi,uct,usnic", 0);
}

bool is_first_launched() { return !is_launched() || std::string_view(std::getenv(rank_variable())) == "0"; }

}  // namespace scout
