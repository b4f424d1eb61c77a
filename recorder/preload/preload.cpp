// The library that is preloaded into everything `scout run` starts. It needs only libc and knows no MPI: it passes
// arguments on as machine words. At MPI_Init it looks at the program, and loads the recorder if the two fit together.
//
// Each call is exported as MPI_X and as PMPI_X, which is the name that Fortran bindings use.
#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <string_view>

#include "calls.hpp"
#include "parameters.hpp"
#include "preload.hpp"
#include "status_files.hpp"

namespace scout::recorder {
namespace {

using Word = std::uintptr_t;

/// By `wrapper_index`, once the recorder is loaded. A wrapper takes the function that it wraps, then that one's
/// arguments.
void* const* wrappers = nullptr;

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

void load_recorder(const void* init) {
  static bool tried = false;
  if (tried || logs_path() == nullptr) return;
  tried = true;
  if (has_score_p()) return report_score_p();
  if (!is_our_mpi()) return static_cast<void>(write_status(recording::other_mpi_file, library_of(init)));

  const std::string_view self = library_of(&wrappers);
  std::array<char, PATH_MAX> path{};
  std::snprintf(path.data(), path.size(), "%.*s%s", static_cast<int>(self.rfind('/') + 1), self.data(), SCOUT_RECORDER);
  // In the global scope, its libunwind would take over the program's exceptions.
  void* recorder = dlopen(path.data(), RTLD_NOW | RTLD_LOCAL);
  if (recorder == nullptr) return static_cast<void>(write_status(recording::failure_file, dlerror()));
  yield_signals = reinterpret_cast<void (*)(const sigset_t*)>(look_up(recorder, "scout_yield_signals"));
  wrappers = reinterpret_cast<void* const* (*)()>(look_up(recorder, "scout_wrappers"))();
}

[[gnu::noinline]] void* resolve(Function function, const char* name, std::atomic<void*>& known) {
  void* next = find_next(name);
  if (next == nullptr) {
    std::fprintf(stderr, "scout: the program called %s, but has no MPI library that defines it\n", name);
    std::abort();
  }
  if (function == Function::Init || function == Function::Init_thread) load_recorder(next);
  return known = next;
}

template <class... Words>
int route(Function function, std::size_t form, const char* name, std::atomic<void*>& known, Words... arguments) {
  void* next = known.load(std::memory_order_relaxed);
  if (next == nullptr) next = resolve(function, name, known);
  if (wrappers == nullptr) return reinterpret_cast<int (*)(Words...)>(next)(arguments...);
  return reinterpret_cast<int (*)(void*, Words...)>(wrappers[wrapper_index(function, form)])(next, arguments...);
}

}  // namespace

#define SCOUT_EXPORT(symbol, form, name, parameters)                                      \
  extern "C" [[gnu::visibility("default")]] int symbol(SCOUT_DECLARE(Word, parameters)) { \
    static std::atomic<void*> next;                                                       \
    return route(Function::name, form, #symbol, next, SCOUT_LIST parameters);             \
  }
#define SCOUT_EXPORT_BOTH(symbol, ...) SCOUT_EXPORT(symbol, __VA_ARGS__) SCOUT_EXPORT(P##symbol, __VA_ARGS__)
#define SCOUT_EXPORT_ROW(name, role, parameters, handler) SCOUT_EACH_FORM(SCOUT_EXPORT_BOTH, name, parameters)
SCOUT_MPI_CALLS(SCOUT_EXPORT_ROW)

}  // namespace scout::recorder
