// GCC's OpenMP runtime has no interface for tools, so its entry points are interposed. LLVM's runtime has those too,
// but reports through ompt.cpp.
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "preload.hpp"

namespace scout::recorder {
namespace {

using Body = void (*)(void*);

/// A function of the runtime, as some caller would have found it.
struct Entry {
  void* function = nullptr;
  bool is_gnu = false;

  static Entry in(void* scope, const char* name) {
    void* function = look_up(scope, name);
    const void* of_llvm = function != nullptr ? look_up(scope, "__kmpc_fork_call") : nullptr;
    return {function, function != nullptr && (of_llvm == nullptr || library_of(of_llvm) != library_of(function))};
  }
  [[nodiscard]] Hooks* hooks() const { return is_gnu ? recorder() : nullptr; }
  template <class Result = Word, class... Arguments>
  Result call(Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }
};

/// The body of the innermost parallel region. It tells the runtime if the caller has left no return address.
[[gnu::tls_model("initial-exec")]] thread_local const void* running_body = nullptr;

Entry in_library_of(const void* address, const char* name) {
  const char* path = library_of(address);
  if (path == nullptr || path == library_of(&loaded_recorder)) return {};
  void* library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);  // never closed, so that its addresses keep their meaning
  const Entry entry = library != nullptr ? Entry::in(library, name) : Entry();
  return library_of(entry.function) != library_of(&loaded_recorder) ? entry : Entry();
}

/// For a runtime outside the global scope. Python's packages each bring their own, and these must never be mixed.
[[gnu::noinline]] Entry find_for_caller(const char* name, const void* caller) {
  struct Known {
    const char* name;
    const void* caller;
    const void* body;
    Entry entry;
  };
  static thread_local std::array<Known, 61> cache;
  Known& known = cache[(reinterpret_cast<Word>(caller) ^ reinterpret_cast<Word>(name)) % cache.size()];
  if (known.name == name && known.caller == caller && known.body == running_body) return known.entry;
  Entry entry = in_library_of(caller, name);
  if (entry.function == nullptr) entry = in_library_of(running_body, name);
  if (entry.function == nullptr) entry = Entry::in(RTLD_NEXT, name);
  if (entry.function == nullptr) entry.function = find_next(name);
  if (entry.function == nullptr) {
    std::fprintf(stderr, "scout: the program called %s, but has no OpenMP library that defines it\n", name);
    std::abort();
  }
  known = {name, caller, running_body, entry};
  return entry;
}

struct alignas(64) Region {
  Word reductions;  ///< GOMP_parallel_reductions reads the first word of its data
  Body body;
  void* data;
  Hooks* hooks;
  const Team* team;

  bool operator==(const Region&) const = default;
};

/// A worker must read the region before it can start. That takes no time if it has read the same one before, so the
/// master keeps those that it has forked lately. Only the team changes, in a cache line of its own. This is not for a
/// region within another, since some worker may have yet to read that.
Region& kept(const Region& forked) {
  static thread_local struct {
    std::array<Region, 16> regions;
    Team team;
  } own;
  Region region = forked;
  own.team = *std::exchange(region.team, &own.team);
  const Word hash = (reinterpret_cast<Word>(region.body) ^ reinterpret_cast<Word>(region.data)) / 16;
  Region& known = own.regions[hash % own.regions.size()];
  if (known != region) known = region;
  return known;
}

void run_member(void* shared) {
  const auto [reductions, body, data, hooks, team] = *static_cast<Region*>(shared);
  const void* outer = std::exchange(running_body, reinterpret_cast<const void*>(body));
  __builtin_prefetch(data);  // while the team is on its way
  if (hooks != nullptr) hooks->begin_team(*team);
  body(data);
  if (hooks != nullptr) hooks->enter_implicit_barrier();
  if (outer != nullptr) running_body = outer;  // tasks may still run in the barrier
}

template <class... Words>
Word run_region(Entry entry, Word reductions, Body body, void* data, Words... rest) {
  Hooks* hooks = entry.is_gnu ? recorder_for_openmp() : nullptr;
  const void* outer = running_body;
  const Team team = hooks != nullptr ? hooks->fork() : Team();
  Region region{reductions, body, data, hooks, &team};
  const Word result = entry.call(run_member, outer == nullptr ? &kept(region) : &region, rest...);
  if (hooks != nullptr) hooks->join(team);
  running_body = outer;
  return result;
}

// The runtime copies and changes the data of a task, so its function cannot travel there. Each gets a trampoline
// instead.
constexpr std::size_t most_task_bodies = 128;
std::array<std::atomic<Body>, most_task_bodies> task_bodies;

[[gnu::noinline]] void run_task(std::size_t slot, void* data) {
  const Body body = task_bodies[slot].load(std::memory_order_relaxed);
  Hooks* hooks = recorder();
  if (hooks != nullptr) hooks->begin_task(reinterpret_cast<Address>(body));
  body(data);
  if (hooks != nullptr) hooks->end_task();
}

template <std::size_t... Slots>
constexpr std::array<Body, sizeof...(Slots)> make_trampolines(std::index_sequence<Slots...>) {
  return {[](void* data) { run_task(Slots, data); }...};
}

Body trampoline_of(Body body) {
  static constexpr auto trampolines = make_trampolines(std::make_index_sequence<most_task_bodies>());
  for (std::size_t probe = 0; probe < most_task_bodies; ++probe) {
    const std::size_t slot = (reinterpret_cast<Word>(body) / 16 + probe) % most_task_bodies;
    Body known = task_bodies[slot].load();
    if (known == nullptr && task_bodies[slot].compare_exchange_strong(known, body)) known = body;
    if (known == body) return trampolines[slot];
  }
  return body;
}

Word wait_in(Construct construct, Entry entry) {
  Hooks* hooks = entry.hooks();
  if (hooks != nullptr) hooks->enter(construct);
  const Word result = entry.call();
  if (hooks != nullptr) hooks->leave();
  return result;
}

Word wait_at_end(Entry entry) {
  Hooks* hooks = entry.hooks();
  if (hooks != nullptr) hooks->enter_implicit_barrier();
  const Word result = entry.call();
  if (hooks != nullptr) hooks->leave();
  return result;
}

Word acquire(Hooks* hooks, Construct construct, Address lock, Entry entry) {
  if (hooks != nullptr) hooks->request_lock(construct, lock);
  const Word result = entry.call(lock);
  if (hooks != nullptr) hooks->acquired_lock(lock);
  return result;
}

Word release(Hooks* hooks, Construct construct, Address lock, Entry entry) {
  if (hooks != nullptr) hooks->release_lock(construct, lock);
  return entry.call(lock);
}

constexpr Address unnamed_section = 1;

}  // namespace

/// The last column has the `entry` of the runtime that the code at `origin` would have called.
#define SCOUT_INTERPOSE(name, parameters, origin, ...)                                                      \
  const Entry global_##name = Entry::in(RTLD_NEXT, #name);                                                  \
  extern "C" [[gnu::visibility("default")]] Word name parameters {                                          \
    const Entry entry = global_##name.function != nullptr ? global_##name : find_for_caller(#name, origin); \
    return __VA_ARGS__;                                                                                     \
  }
#define SCOUT_FORKS(name, reductions)                                                            \
  SCOUT_INTERPOSE(name, (Body body, void* data, Word a, Word b, Word c, Word d, Word e, Word f), \
                  reinterpret_cast<void*>(body), run_region(entry, reductions, body, data, a, b, c, d, e, f))
#define SCOUT_CREATES_TASKS(name)                                                                                    \
  SCOUT_INTERPOSE(name, (Body body, Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j), \
                  reinterpret_cast<void*>(body),                                                                     \
                  entry.call(entry.hooks() != nullptr ? trampoline_of(body) : body, a, b, c, d, e, f, g, h, i, j))
#define SCOUT_CALLS(name, ...) \
  SCOUT_INTERPOSE(name, ([[maybe_unused]] Word lock), __builtin_return_address(0), __VA_ARGS__)
/// OMPT does not tell a test of a lock from a request, so these serve both runtimes.
#define SCOUT_LOCKS(suffix)                                                        \
  SCOUT_CALLS(omp_set_##suffix, acquire(recorder(), Construct::lock, lock, entry)) \
  SCOUT_CALLS(omp_unset_##suffix, release(recorder(), Construct::lock, lock, entry))

SCOUT_FORKS(GOMP_parallel, 0)
SCOUT_FORKS(GOMP_parallel_sections, 0)
SCOUT_FORKS(GOMP_parallel_reductions, *static_cast<Word*>(data))
SCOUT_FORKS(GOMP_parallel_loop_static, 0)
SCOUT_FORKS(GOMP_parallel_loop_dynamic, 0)
SCOUT_FORKS(GOMP_parallel_loop_guided, 0)
SCOUT_FORKS(GOMP_parallel_loop_runtime, 0)
SCOUT_FORKS(GOMP_parallel_loop_nonmonotonic_dynamic, 0)
SCOUT_FORKS(GOMP_parallel_loop_nonmonotonic_guided, 0)
SCOUT_FORKS(GOMP_parallel_loop_nonmonotonic_runtime, 0)
SCOUT_FORKS(GOMP_parallel_loop_maybe_nonmonotonic_runtime, 0)
SCOUT_CREATES_TASKS(GOMP_task)
SCOUT_CREATES_TASKS(GOMP_taskloop)
SCOUT_CREATES_TASKS(GOMP_taskloop_ull)
SCOUT_CALLS(GOMP_barrier, wait_in(Construct::barrier, entry))
SCOUT_CALLS(GOMP_barrier_cancel, wait_in(Construct::barrier, entry))
SCOUT_CALLS(GOMP_taskwait, wait_in(Construct::taskwait, entry))
SCOUT_CALLS(GOMP_taskgroup_end, wait_in(Construct::taskgroup, entry))
SCOUT_CALLS(GOMP_loop_end, wait_at_end(entry))
SCOUT_CALLS(GOMP_loop_end_cancel, wait_at_end(entry))
SCOUT_CALLS(GOMP_sections_end, wait_at_end(entry))
SCOUT_CALLS(GOMP_sections_end_cancel, wait_at_end(entry))
SCOUT_CALLS(GOMP_critical_start, acquire(entry.hooks(), Construct::critical, unnamed_section, entry))
SCOUT_CALLS(GOMP_critical_end, release(entry.hooks(), Construct::critical, unnamed_section, entry))
SCOUT_CALLS(GOMP_critical_name_start, acquire(entry.hooks(), Construct::critical, lock, entry))
SCOUT_CALLS(GOMP_critical_name_end, release(entry.hooks(), Construct::critical, lock, entry))
SCOUT_LOCKS(lock)
SCOUT_LOCKS(lock_)
SCOUT_LOCKS(nest_lock)
SCOUT_LOCKS(nest_lock_)

}  // namespace scout::recorder
