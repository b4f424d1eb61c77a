// Each MPI call is exported as MPI_X and as PMPI_X, which is the name that Fortran bindings use.
#include <cstdio>
#include <cstdlib>

#include "calls.hpp"
#include "parameters.hpp"
#include "preload.hpp"

namespace scout::recorder {
namespace {

/// By `wrapper_index`, once the recorder is loaded. A wrapper takes the function that it wraps, then that one's
/// arguments.
void* const* wrappers = nullptr;

[[gnu::noinline]] void* resolve(Function function, const char* name, std::atomic<void*>& known) {
  void* next = find_next(name);
  if (next == nullptr) {
    std::fprintf(stderr, "scout: the program called %s, but has no MPI library that defines it\n", name);
    std::abort();
  }
  if (function == Function::Init || function == Function::Init_thread) wrappers = load_for_mpi(next);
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
