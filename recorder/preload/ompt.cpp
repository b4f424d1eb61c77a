// The tool that LLVM's and Intel's OpenMP runtimes ask for. The numbers and the signatures are those of OpenMP 5.0's
// interface for tools, OMPT, whose header only those compilers have.
#include <dlfcn.h>

#include <bit>
#include <cstdlib>

#include "preload.hpp"

namespace scout::recorder {
namespace {

/// What the runtime keeps for the tool with each region and each task.
using Data = std::uint64_t;

enum Event : int {
  parallel_begin = 3,
  parallel_end = 4,
  task_create = 5,
  task_schedule = 6,
  implicit_task = 7,
  sync_region_wait = 16,
  mutex_released = 17,
  mutex_acquire = 26,
  mutex_acquired = 27,
};
constexpr int scope_begin = 1;
constexpr int critical_section = 5;

void on_parallel_begin(Data*, const void*, Data* region) {
  Hooks* hooks = recorder_for_openmp();
  *region = hooks != nullptr ? std::bit_cast<Data>(hooks->fork()) : 0;
}

void on_parallel_end(const Data* region) {
  if (Hooks* hooks = recorder()) hooks->join(std::bit_cast<Team>(*region));
}

void on_implicit_task(int endpoint, const Data* region, Data* task, unsigned, unsigned, int flags) {
  constexpr int initial = 0x1;
  Hooks* hooks = recorder();
  if (endpoint != scope_begin || (flags & initial) != 0 || hooks == nullptr) return;
  *task = 0;
  hooks->begin_team(std::bit_cast<Team>(*region));
}

void on_wait(int kind, int endpoint, const Data* region) {
  enum Kind { explicit_barrier = 3, taskwait = 5, taskgroup = 6, reduction = 7 };
  Hooks* hooks = recorder();
  if (hooks == nullptr || kind == reduction) return;
  if (endpoint != scope_begin) {
    // A worker hears of the end of the last barrier only at the next fork, and without its region.
    if (region != nullptr) hooks->leave();
    return;
  }
  switch (kind) {
    case explicit_barrier: return hooks->enter(Construct::barrier);
    case taskwait: return hooks->enter(Construct::taskwait);
    case taskgroup: return hooks->enter(Construct::taskgroup);
    default: return hooks->enter_implicit_barrier();
  }
}

void on_task_create(Data*, const void*, Data* task, int flags, int, const void* creator) {
  constexpr int is_explicit = 0x4;
  *task = (flags & is_explicit) != 0 ? reinterpret_cast<Data>(creator) | 1 : 0;
}

// Implicit tasks have no data. A switch between two explicit tasks stays within the one that is recorded.
void on_task_switch(const Data* before, int, const Data* next) {
  Hooks* hooks = recorder();
  if (hooks == nullptr || before == nullptr || next == nullptr || (*before == 0) == (*next == 0)) return;
  *next != 0 ? hooks->begin_task(*next - 1) : hooks->end_task();
}

void on_request(int kind, unsigned, unsigned, Address lock) {
  if (Hooks* hooks = kind == critical_section ? recorder() : nullptr) hooks->request_lock(Construct::critical, lock);
}

void on_acquired(int kind, Address lock) {
  if (Hooks* hooks = kind == critical_section ? recorder() : nullptr) hooks->acquired_lock(lock);
}

void on_released(int kind, Address lock) {
  if (Hooks* hooks = kind == critical_section ? recorder() : nullptr) hooks->release_lock(Construct::critical, lock);
}

int initialize(void* (*find)(const char*)) {
  const auto set = [set_callback = reinterpret_cast<int (*)(Event, void*)>(find("ompt_set_callback"))](
                       Event event, auto* callback) { set_callback(event, reinterpret_cast<void*>(callback)); };
  set(parallel_begin, on_parallel_begin);
  set(parallel_end, on_parallel_end);
  set(implicit_task, on_implicit_task);
  set(sync_region_wait, on_wait);
  set(task_create, on_task_create);
  set(task_schedule, on_task_switch);
  set(mutex_acquire, on_request);
  set(mutex_acquired, on_acquired);
  set(mutex_released, on_released);
  return 1;
}

struct Tool {
  int (*initialize)(void* (*)(const char*));
  void (*finalize)();
  Data data;
};

}  // namespace

/// A runtime takes only one tool. If the program has another, it keeps that.
extern "C" [[gnu::visibility("default")]] void* ompt_start_tool(unsigned version, const char* runtime) {
  static Tool tool{initialize, [] {}, 0};
  const auto next = reinterpret_cast<void* (*)(unsigned, const char*)>(look_up(RTLD_NEXT, "ompt_start_tool"));
  void* other = next != nullptr ? next(version, runtime) : nullptr;
  return other != nullptr || std::getenv("OMP_TOOL_LIBRARIES") != nullptr || !may_record() ? other : &tool;
}

}  // namespace scout::recorder
