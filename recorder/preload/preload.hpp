// The library that is preloaded into everything `scout run` starts. It needs only libc, and passes arguments on as
// machine words. It does nothing but that until it has loaded a recorder.
#pragma once

#include <atomic>

#include "hooks.hpp"

namespace scout::recorder {

using Word = std::uintptr_t;

/// The C library's dlsym, and not the one that this library exports.
void* look_up(void* handle, const char* name);
/// The definition that the program would have called without this library.
void* find_next(const char* name);
/// The path of the library that holds an address.
const char* library_of(const void* address);

/// A function that this library interposes on. It is found when the library is loaded, as a signal handler could not,
/// unless another library's constructor calls it earlier.
#define SCOUT_NEXT(name) \
  std::atomic<void*> next_##name = look_up(RTLD_NEXT, #name)  // NOLINT(bugprone-macro-parentheses)
template <class Result = Word, class... Arguments>
Result call_next(std::atomic<void*>& next, const char* name, Arguments... arguments) {
  if (next.load(std::memory_order_relaxed) == nullptr) next = find_next(name);
  return reinterpret_cast<Result (*)(Arguments...)>(next.load(std::memory_order_relaxed))(arguments...);
}

/// Null until one is loaded. That for MPI replaces the other.
inline std::atomic<Hooks*> loaded_recorder = nullptr;
inline Hooks* recorder() { return loaded_recorder.load(std::memory_order_acquire); }

/// The same one if the program has it open, or else -1. The recorder may get a free number at any time.
int descriptor_to_close(int descriptor);

/// At MPI_Init, whose definition is `init`. Returns the recorder's wrappers, if it fits the program.
void* const* load_for_mpi(const void* init);
/// At a parallel region. A process that is not recorded yet is from here on, unless it will start MPI.
Hooks* recorder_for_openmp();
/// Whether this process may come to be recorded by scout, and not by Score-P.
bool may_record();

}  // namespace scout::recorder
