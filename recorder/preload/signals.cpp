// The calls with which a program takes a signal for its own use. The sampler gives it up first.
#include <cstdint>

#include "preload.hpp"

namespace scout::recorder {
namespace {

void claim(const sigset_t* signals) {
  if (const auto yield = yield_signals.load(); yield != nullptr && signals != nullptr) yield(signals);
}

void claim(int signal) {
  if (signal <= 0 || signal > SIGRTMAX) return;
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, signal);
  claim(&signals);
}

}  // namespace

// Arguments and results are passed on as machine words. The next function is found when this library is loaded, as a
// signal handler could not, unless another library's constructor calls it earlier.
#define SCOUT_CLAIMS(name, First, Second, claimed)                                                               \
  std::atomic<void*> next_##name = find_next(#name);                                                             \
  [[gnu::visibility("default")]] std::uintptr_t claim_by_##name(First, Second, void*) asm(#name);                \
  std::uintptr_t claim_by_##name(First first, Second second, void* third) {                                      \
    claim(claimed);                                                                                              \
    if (next_##name == nullptr) next_##name = find_next(#name);                                                  \
    return reinterpret_cast<std::uintptr_t (*)(First, Second, void*)>(next_##name.load())(first, second, third); \
  }
SCOUT_CLAIMS(sigaction, int, void*, first)
SCOUT_CLAIMS(signal, int, void*, first)
SCOUT_CLAIMS(bsd_signal, int, void*, first)
SCOUT_CLAIMS(sysv_signal, int, void*, first)
SCOUT_CLAIMS(__sysv_signal, int, void*, first)  // what `signal` is in strict ISO C
SCOUT_CLAIMS(sigset, int, void*, first)
SCOUT_CLAIMS(sigwait, const sigset_t*, void*, first)
SCOUT_CLAIMS(sigwaitinfo, const sigset_t*, void*, first)
SCOUT_CLAIMS(sigtimedwait, const sigset_t*, void*, first)
SCOUT_CLAIMS(signalfd, int, const sigset_t*, second)

}  // namespace scout::recorder
