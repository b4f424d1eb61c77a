#include "scheduling.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "basics.hpp"
#include "descriptors.hpp"
#include "status_files.hpp"

namespace scout::recorder {
namespace {

const auto cpus_of_node = static_cast<std::uint32_t>(sysconf(_SC_NPROCESSORS_ONLN));

rusage own_usage() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage;
}

}  // namespace

// Reading the CPU clock lets the scheduler end a time slice at once, and not at its next tick. Just before a send, that
// costs ranks on one core a whole round. So a thread that competes for its core reads it only after a switch.
bool Scheduling::has_kept_contested_core(Nanoseconds time) const {
  constexpr Nanoseconds longest_slice = 10'000'000;
  if (time - displaced_at_ > longest_slice) return false;
  const rusage usage = own_usage();
  return usage.ru_nvcsw == yields_ && usage.ru_nivcsw == displacements_;
}

// Short stretches are taken together, unless the thread has lately lost much of their time.
bool Scheduling::is_undisturbed(Nanoseconds time) const {
  constexpr Nanoseconds together = 4'000'000;
  constexpr Nanoseconds calm = 20'000'000;
  return time - clock_read_at_ < together && time - disturbed_at_ > calm;
}

void Scheduling::update(Log& log, Nanoseconds time) {
  constexpr Nanoseconds noise = 10'000;
  constexpr Nanoseconds short_stretch = 250'000;
  constexpr Nanoseconds long_spell = 10'000'000;
  constexpr Nanoseconds reading_interval = 40'000'000;  // a reading takes up to 25 microseconds
  const bool is_after_short_stretch = time - std::exchange(updated_at_, time) < short_stretch;
  if ((is_after_short_stretch && is_undisturbed(time)) || has_kept_contested_core(time)) return;
  const Nanoseconds elapsed = time - std::exchange(clock_read_at_, time);
  const bool is_first = scheduler_read_at_ == 0;
  const Nanoseconds off = time - now(CLOCK_THREAD_CPUTIME_ID) - off_cpu_;
  off_cpu_ += off;
  const bool is_due = is_first || time - scheduler_read_at_ > binding_interval;
  if (!is_due && off < noise) return;

  const rusage usage = own_usage();
  const bool has_yielded = std::exchange(yields_, usage.ru_nvcsw) != usage.ru_nvcsw;
  const bool was_displaced = std::exchange(displacements_, usage.ru_nivcsw) != usage.ru_nivcsw;
  if (is_due || (has_yielded && (off > long_spell || time - scheduler_read_at_ > reading_interval)))
    read_scheduler(log, time);
  if (is_first) preempted_ = queued_;
  if (is_first || off < noise) return;
  if (was_displaced) displaced_at_ = time;
  if (is_after_short_stretch && off > elapsed / 20 && (has_yielded || was_displaced)) disturbed_at_ = time;
  const Nanoseconds preempted = has_yielded ? std::clamp<Nanoseconds>(queued_ - preempted_, 0, off) : off;
  // The scheduler does not count what a hypervisor takes.
  if (has_yielded || was_displaced) preempted_ += preempted;
  if (scheduler_read_at_ == time) preempted_ = std::min(preempted_, queued_);
  log.append(record::OffCpu{time, preempted, off - preempted});
}

void Scheduling::read_scheduler(Log& log, Nanoseconds time) {
  const Unnoticed unnoticed;
  const DescriptorTurn turn;
  scheduler_read_at_ = time;
  std::array<char, 96> room{};
  const std::string_view fields = read_file("/proc/thread-self/schedstat", room);
  std::from_chars(fields.begin() + (fields.find(' ') + 1), fields.end(), queued_);

  cpu_set_t cpus{};
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0 || CPU_EQUAL(&cpus, &cpus_)) return;
  cpus_ = cpus;
  log.append(record::Binding{cpus_of_node}, std::span<const cpu_set_t>(&cpus, 1));
}

}  // namespace scout::recorder
