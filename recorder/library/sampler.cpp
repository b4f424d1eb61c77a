#include "sampler.hpp"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <vector>

#include "modules.hpp"

namespace scout::recorder {
namespace {

/// Its default is to be ignored, so it does no harm to a program that resets its handlers.
constexpr int sampling_signal = SIGURG;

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

/// No unwinder is safe in a signal handler while the thread may hold a lock of the loader, the allocator or an
/// unwinder. That is assumed in their libraries, except where the program itself calls one of a few simple
/// functions that it may spend much time in.
class Hazards {
 public:
  Hazards() {
    for (const char* name : {"dl_iterate_phdr", "pthread_create", "malloc", "_Unwind_Find_FDE", "unw_backtrace"}) {
      add_library(address_of(name));
    }
    add_library(getauxval(AT_BASE));
    for (const char* name : {"memcpy", "memset", "memcmp", "strlen", "clock_gettime"}) {
      unw_proc_info_t function{};
      if (unw_get_proc_info_by_ip(unw_local_addr_space, address_of(name), &function, nullptr) != 0) continue;
      harmless_.push_back({function.start_ip, function.end_ip});
    }
  }

  [[nodiscard]] bool contains(const Interruption& at) const {
    return is_in(libraries_, at.instruction) && (!is_in(harmless_, at.instruction) || is_in(libraries_, at.caller));
  }

 private:
  static bool is_in(const std::vector<Extent>& extents, Address address) {
    return std::ranges::any_of(extents, [&](const Extent& extent) { return extent.contains(address); });
  }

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

/// Never destroyed: threads run on while the program exits.
const Hazards* hazards = nullptr;

}  // namespace

void Sampler::install(Handler* handler) {
  struct sigaction action {};
  if (sigaction(sampling_signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
  hazards = new Hazards;
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(sampling_signal, &action, nullptr);
}

void Sampler::take_sample(Log& log, Unwinder& unwinder, const siginfo_t& signal, void* context) {
  const Interruption at = interruption_of(*static_cast<const ucontext_t*>(context));
  if (signal.si_code != SI_TIMER || at.instruction == 0) return;
  std::span<const Address> stack(&at.instruction, 1);
  std::array<Address, deepest_stack> room;
  if (const std::unique_lock lock(unwinding, std::try_to_lock); lock && !hazards->contains(at)) {
    const std::span frames = unwinder.unwind(room);
    // Before it come the frames of the handler.
    if (const auto first = std::ranges::find(frames, at.instruction); first != frames.end())
      stack = {first, frames.end()};
  }
  log.append(record::Sample{1 + static_cast<std::uint32_t>(signal.si_overrun)}, stack);
}

void Sampler::start() {
  if (hazards == nullptr) return;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = sampling_signal;
  event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
  timer_t timer{};
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0) return;
  timer_ = timer;
  const itimerspec period{.it_interval = {0, sampling_period}, .it_value = {0, sampling_period}};
  timer_settime(timer, 0, &period, nullptr);
}

void Sampler::stop() {
  if (timer_) timer_delete(*timer_);
  timer_.reset();
}

}  // namespace scout::recorder
