// Looks at the program, and loads the recorder that fits it: one for MPI, or one that has no MPI in it.
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cerrno>
#include <string_view>

#include "preload.hpp"
#include "status_files.hpp"

namespace scout::recorder {
namespace {

/// Score-P is either a shared library, or linked into the executable with the text of its messages.
bool has_score_p() {
  const auto search_executable = [](dl_phdr_info* executable, std::size_t, void*) {
    constexpr std::string_view text = "[Score-P]";
    for (int i = 0; i < executable->dlpi_phnum; ++i) {
      const auto& segment = executable->dlpi_phdr[i];
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      const auto* bytes = reinterpret_cast<const void*>(executable->dlpi_addr + segment.p_vaddr);
      if (memmem(bytes, segment.p_filesz, text.data(), text.size()) != nullptr) return 1;
    }
    return -1;
  };
  return look_up(RTLD_DEFAULT, "SCOREP_InitMeasurement") != nullptr || dl_iterate_phdr(search_executable, nullptr) > 0;
}

/// The handles and constants of one MPI crash another.
bool is_our_mpi() {
  void* ours = dlopen(SCOUT_MPI_SONAME, RTLD_LAZY | RTLD_NOLOAD);
  return ours != nullptr && look_up(ours, "PMPI_Init") == find_next("PMPI_Init");
}

/// Processes with the same command line share a status file.
void report_score_p() {
  std::array<char, 4096> room{};
  const std::string_view command = read_command_line(room);
  unsigned hash = 0;
  for (const char letter : command) hash = 31 * hash + static_cast<unsigned char>(letter);
  std::array<char, 32> name{};
  std::snprintf(name.data(), name.size(), "%s.%u", recording::score_p_file, hash);
  write_status(name.data(), command);
}

/// Of a library beside this one.
void* open_recorder(const char* file) {
  const std::string_view self = library_of(&loaded_recorder);
  std::array<char, PATH_MAX> path{};
  std::snprintf(path.data(), path.size(), "%.*s%s", static_cast<int>(self.rfind('/') + 1), self.data(), file);
  // In the global scope, its libunwind would take over the program's exceptions.
  void* library = dlopen(path.data(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) write_status(recording::failure_file, dlerror());
  return library;
}

Hooks* hooks_of(void* library) { return reinterpret_cast<Hooks* (*)()>(look_up(library, "scout_hooks"))(); }

/// No process is recorded without MPI after this.
std::atomic<bool> has_chosen = false;

void record_without_mpi() {
  if (has_chosen.exchange(true) || !may_record()) return;
  const int programs_errno = errno;
  if (void* library = open_recorder(SCOUT_PLAIN_RECORDER)) {
    loaded_recorder = hooks_of(library);
    recorder()->record_without_mpi();
  }
  errno = programs_errno;
}

bool starts_others(std::string_view program) {
  constexpr std::array<std::string_view, 17> names{"mpiexec", "mpirun", "orterun", "prterun", "srun", "aprun",
                                                   "jsrun",   "ibrun",  "flux",    "sh",      "bash", "dash",
                                                   "zsh",     "csh",    "tcsh",    "ksh",     "env"};
  return std::ranges::count(names, program.substr(0, program.find('.'))) > 0;
}

/// The command's own process may be a program that uses neither MPI nor OpenMP.
[[gnu::constructor]] void record_the_command() {
  const char* parent = std::getenv(recording::parent_variable);
  if (parent != nullptr && std::atoi(parent) == getppid() && !starts_others(program_invocation_short_name))
    record_without_mpi();
}

}  // namespace

bool may_record() { return logs_path() != nullptr && !has_score_p(); }

Hooks* recorder_for_openmp() {
  if (has_chosen.load(std::memory_order_relaxed)) return recorder();
  const bool is_rank = std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr;
  is_rank&& find_next("PMPI_Init") != nullptr ? void(has_chosen = true) : record_without_mpi();
  return recorder();
}

void* const* load_for_mpi(const void* init) {
  static bool has_tried = false;
  static void* const* wrappers = nullptr;
  if (has_tried || logs_path() == nullptr) return wrappers;
  has_tried = has_chosen = true;
  if (Hooks* plain = loaded_recorder.exchange(nullptr)) plain->abandon();
  if (has_score_p()) {
    report_score_p();
  } else if (!is_our_mpi()) {
    write_status(recording::other_mpi_file, library_of(init));
  } else if (void* library = open_recorder(SCOUT_RECORDER)) {
    loaded_recorder = hooks_of(library);
    wrappers = reinterpret_cast<void* const* (*)()>(look_up(library, "scout_wrappers"))();
  }
  return wrappers;
}

}  // namespace scout::recorder
