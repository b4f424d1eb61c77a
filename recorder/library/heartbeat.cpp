#include "heartbeat.hpp"

#include <atomic>
#include <mutex>

#include "basics.hpp"

namespace scout::recorder {
namespace {

/// Locked for as long as the heart is to beat.
std::timed_mutex alive;

// Uses no thread-local data. That may need the loader's lock, which a program holds if it ends MPI in a destructor.
void* beat(void* header) {
  constexpr std::chrono::milliseconds interval{50};
  while (!alive.try_lock_for(interval))
    std::atomic_ref(static_cast<LogHeader*>(header)->last_seen).store(now(), std::memory_order_relaxed);
  alive.unlock();
  return nullptr;
}

}  // namespace

Heartbeat::Heartbeat(LogHeader& header) {
  const Unnoticed unnoticed;
  const SignalsBlocked inherited;  // so that the program's signals reach its own threads
  alive.lock();
  if (pthread_t thread{}; pthread_create(&thread, nullptr, beat, &header) == 0) thread_ = thread;
}

Heartbeat::~Heartbeat() {
  const Unnoticed unnoticed;
  alive.unlock();
  if (thread_) pthread_join(*thread_, nullptr);
}

}  // namespace scout::recorder
