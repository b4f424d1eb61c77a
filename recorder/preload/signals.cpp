// The calls with which a program takes a signal for its own use. The sampler gives it up first.
#include <dlfcn.h>

#include "preload.hpp"

namespace scout::recorder {
namespace {

void claim(const sigset_t* signals) {
  if (Hooks* hooks = recorder(); hooks != nullptr && signals != nullptr) hooks->yield_signals(*signals);
}

void claim(int signal) {
  if (signal <= 0 || signal > SIGRTMAX) return;
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, signal);
  claim(&signals);
}

}  // namespace

#define SCOUT_CLAIMS(name, First, Second, claimed)                                      \
  SCOUT_NEXT(name);                                                                     \
  [[gnu::visibility("default")]] Word claim_by_##name(First, Second, void*) asm(#name); \
  Word claim_by_##name(First first, Second second, void* third) {                       \
    claim(claimed);                                                                     \
    return call_next(next_##name, #name, first, second, third);                         \
  }
SCOUT_CLAIMS(signal, int, void*, first)
SCOUT_CLAIMS(bsd_signal, int, void*, first)
SCOUT_CLAIMS(sysv_signal, int, void*, first)
SCOUT_CLAIMS(__sysv_signal, int, void*, first)  // what `signal` is in strict ISO C
SCOUT_CLAIMS(sigset, int, void*, first)
SCOUT_CLAIMS(sigwait, const sigset_t*, void*, first)
SCOUT_CLAIMS(sigwaitinfo, const sigset_t*, void*, first)
SCOUT_CLAIMS(sigtimedwait, const sigset_t*, void*, first)
SCOUT_CLAIMS(signalfd, int, const sigset_t*, second)

/// A question takes no signal, and its answer does not show the sampler. Python asks about every signal when it starts.
SCOUT_NEXT(sigaction);
[[gnu::visibility("default")]] int ask_or_claim(int, const struct sigaction*, struct sigaction*) asm("sigaction");
int ask_or_claim(int signal, const struct sigaction* wanted, struct sigaction* before) {
  if (wanted != nullptr) claim(signal);
  const int result = call_next<int>(next_sigaction, "sigaction", signal, wanted, before);
  const Hooks* hooks = recorder();
  if (result == 0 && before != nullptr && hooks != nullptr && hooks->is_sampling(*before)) *before = {};
  return result;
}

}  // namespace scout::recorder
