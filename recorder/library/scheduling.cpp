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

}  // namespace

void Scheduling::update(Log& log, Nanoseconds time) {
  constexpr Nanoseconds noise = 10'000;
  constexpr Nanoseconds reading_interval = 1'000'000;  // a reading takes some microseconds
  constexpr Nanoseconds binding_interval = 100'000'000;
  const bool is_first = scheduler_read_at_ == 0;
  const Nanoseconds off = time - now(CLOCK_THREAD_CPUTIME_ID) - off_cpu_;
  off_cpu_ += off;
  const bool is_due = is_first || time - scheduler_read_at_ > binding_interval;
  if (!is_due && off < noise) return;

  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  const bool has_yielded = std::exchange(yields_, usage.ru_nvcsw) != usage.ru_nvcsw;
  const bool was_displaced = std::exchange(displacements_, usage.ru_nivcsw) != usage.ru_nivcsw;
  if (is_due || (has_yielded && time - scheduler_read_at_ > reading_interval)) read_scheduler(log, time);
  if (is_first) preempted_ = queued_;
  if (is_first || off < noise) return;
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
