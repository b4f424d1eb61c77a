// The system's clocks, a hash, and what code needs that runs in the middle of the program's.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <ctime>

#include "log_format.hpp"

namespace scout::recorder {

inline Nanoseconds now(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

/// Adds a value to a hash. Its 64 bits are trusted not to collide.
inline std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash + 1) * 0x9e37'79b9'7f4a'7c15;
  hash = (hash ^ (hash >> 32) ^ value) * 0xd6e8'feb8'6659'fd93;
  return hash ^ (hash >> 29);
}

/// Around system calls: they neither change the program's errno, nor act on a request to cancel its thread.
class Unnoticed {
 public:
  Unnoticed() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  Unnoticed(const Unnoticed&) = delete;
  Unnoticed& operator=(const Unnoticed&) = delete;
  ~Unnoticed() {
    pthread_setcancelstate(cancel_state_, nullptr);
    errno = errno_;
  }

 private:
  int errno_ = errno;
  int cancel_state_ = 0;
};

/// No signal handler runs on the thread meanwhile.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  /// What the thread had blocked itself.
  [[nodiscard]] const sigset_t& before() const { return before_; }

 private:
  sigset_t before_{};
};

}  // namespace scout::recorder
