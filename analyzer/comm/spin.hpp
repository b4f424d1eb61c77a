#pragma once

#include <chrono>
#include <thread>

namespace scout {

/// Goes before a wait that sleeps. What one worker waits for from another mostly comes sooner than a thread could be
/// put to sleep and woken.
void spin_briefly_until(auto has_come) {
  using Clock = std::chrono::steady_clock;
  for (const auto end = Clock::now() + std::chrono::microseconds(200); !has_come() && Clock::now() < end;)
    std::this_thread::yield();
}

}  // namespace scout
