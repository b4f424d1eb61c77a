#include "sampler.hpp"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

#include "basics.hpp"
#include "modules.hpp"

namespace scout::recorder {
namespace {

struct Interruption {
  Address instruction = 0;
  Address caller = 0;  ///< if the function has no frame of its own
};

Interruption interruption_of(const ucontext_t& context) {
#if defined(__x86_64__)
  const auto& registers = context.uc_mcontext.gregs;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return {static_cast<Address>(registers[REG_RIP]), *reinterpret_cast<const Address*>(registers[REG_RSP])};
#elif defined(__aarch64__)
  return {context.uc_mcontext.pc, context.uc_mcontext.regs[30]};
#else
  return {};
#endif
}

bool is_in(const std::vector<Extent>& extents, Address address) {
  return std::ranges::any_of(extents, [&](const Extent& extent) { return extent.contains(address); });
}

std::vector<Extent> find_own_code() {
  std::vector<Extent> extents;
  for_each_module([&](const dl_phdr_info& module) {
    if (std::strstr(module.dlpi_name, "/libscout-") != nullptr) extents.push_back(extent_of(module));
    return true;
  });
  return extents;
}

/// No unwinder is safe in a signal handler while the thread may hold a lock of the loader, the allocator or an
/// unwinder. That is assumed in their libraries, except where the program itself calls one of a few simple
/// functions that it may spend much time in.
class UnsafeCode {
 public:
  UnsafeCode() {
    for (const char* name : {"dl_iterate_phdr", "pthread_create", "malloc", "_Unwind_Find_FDE", "unw_backtrace"}) {
      add_library(address_of(name));
    }
    add_library(getauxval(AT_BASE));
    for (const char* name : {"memcpy", "memset", "memcmp", "strlen", "clock_gettime", "sched_yield"}) {
      unw_proc_info_t function{};
      if (unw_get_proc_info_by_ip(unw_local_addr_space, address_of(name), &function, nullptr) != 0) continue;
      harmless_.push_back({function.start_ip, function.end_ip});
    }
  }

  [[nodiscard]] bool contains(const Interruption& at) const {
    return is_in(libraries_, at.instruction) && (!is_in(harmless_, at.instruction) || is_in(libraries_, at.caller));
  }

 private:
  static Address address_of(const char* name) { return reinterpret_cast<Address>(dlsym(RTLD_DEFAULT, name)); }

  void add_library(Address inside) {
    for_each_module([&](const dl_phdr_info& module) {
      if (const Extent extent = extent_of(module); extent.contains(inside)) libraries_.push_back(extent);
      return true;
    });
  }

  std::vector<Extent> libraries_;
  std::vector<Extent> harmless_;
};

/// What the samplers of a process share.
struct Sampling {
  Sampler::Handler* handler;
  pid_t process = getpid();
  UnsafeCode unsafe_code{};
  std::vector<Extent> own_code = find_own_code();
  std::recursive_mutex mutex{};  ///< the sampler's own calls of sigaction come back to it
  /// The last is tried first. Its default is to be ignored, which makes it the safest.
  std::vector<int> free_signals{SIGRTMAX - 3, SIGURG};
  int signal = 0;
  std::vector<Sampler*> samplers{};
};
/// Never destroyed: threads run on while the program exits.
std::atomic<Sampling*> sampling = nullptr;

/// Locks that. A signal handler may ask for the lock too, so none runs meanwhile.
class SamplingLock {
 public:
  /// What the thread had blocked before.
  [[nodiscard]] const sigset_t& blocked() const { return signals_.before(); }

  Sampling& shared = *sampling;

 private:
  SignalsBlocked signals_;
  std::lock_guard<std::recursive_mutex> lock_{shared.mutex};
};

/// A child has none of the timers, and perhaps the memory of its parent.
bool is_sampling() { return sampling != nullptr && sampling.load()->process == getpid(); }

}  // namespace

void Sampler::install(Handler* handler) {
  sampling = new Sampling{handler};
  take_free_signal(SamplingLock().blocked());
}

void Sampler::take_free_signal(const sigset_t& blocked) {
  Sampling& shared = *sampling;
  while (shared.signal == 0 && !shared.free_signals.empty()) {
    const int signal = shared.free_signals.back();
    shared.free_signals.pop_back();
    struct sigaction action {};
    if (sigismember(&blocked, signal) != 0 || sigaction(signal, nullptr, &action) != 0) continue;
    if (action.sa_handler != SIG_DFL) continue;
    action.sa_sigaction = shared.handler;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    if (sigaction(signal, &action, nullptr) == 0) shared.signal = signal;
  }
}

void Sampler::yield(const sigset_t& signals) {
  if (!is_sampling()) return;
  const SamplingLock lock;
  Sampling& shared = lock.shared;
  std::erase_if(shared.free_signals, [&](int signal) { return sigismember(&signals, signal) == 1; });
  if (shared.signal == 0 || sigismember(&signals, shared.signal) != 1) return;
  const int signal = std::exchange(shared.signal, 0);
  for (Sampler* sampler : shared.samplers) sampler->delete_timer();
  std::signal(signal, SIG_IGN);  // discards those that are pending
  std::signal(signal, SIG_DFL);
  take_free_signal(lock.blocked());
  for (Sampler* sampler : shared.samplers) sampler->create_timer();
}

std::pair<Address, bool> Sampler::interruption(void* context) {
  const Interruption at = interruption_of(*static_cast<const ucontext_t*>(context));
  return {at.instruction, !sampling.load()->unsafe_code.contains(at)};
}

bool Sampler::is_handler(Handler* handler) { return sampling != nullptr && sampling.load()->handler == handler; }

bool Sampler::is_own_code(Address instruction) { return is_in(sampling.load()->own_code, instruction); }

void Sampler::start(pid_t thread, void* owner) {
  const SamplingLock lock;
  thread_ = thread;
  owner_ = owner;
  lock.shared.samplers.push_back(this);
  create_timer();
}

void Sampler::stop() {
  if (!is_sampling()) return;
  const SamplingLock lock;
  std::erase(lock.shared.samplers, this);
  delete_timer();
}

void Sampler::create_timer() {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = sampling.load()->signal;
  event._sigev_un._tid = thread_;
  event.sigev_value.sival_ptr = owner_;
  // How Linux names the CPU clock of a thread. pthread_getcpuclockid would need the thread's pthread_t.
  const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(thread_) << 3 | 6);
  timer_t timer{};
  if (event.sigev_signo == 0 || timer_create(clock, &event, &timer) != 0) return;
  timer_ = timer;
  const itimerspec period{.it_interval = {0, sampling_period}, .it_value = {0, sampling_period}};
  timer_settime(timer, 0, &period, nullptr);
}

void Sampler::delete_timer() {
  if (timer_) timer_delete(*timer_);
  timer_.reset();
}

}  // namespace scout::recorder
