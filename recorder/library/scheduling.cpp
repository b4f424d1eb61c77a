#include "scheduling.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "basics.hpp"
#include "status_files.hpp"

namespace scout::recorder {
namespace {

const auto cpus_of_node = static_cast<std::uint32_t>(sysconf(_SC_NPROCESSORS_ONLN));

long count_yields() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

}  // namespace

void Scheduling::update(Log& log, Nanoseconds time) {
  constexpr Nanoseconds noise = 10'000;
  constexpr Nanoseconds reading_interval = 1'000'000;  // a reading takes some microseconds
  constexpr Nanoseconds binding_interval = 100'000'000;
  const bool is_first = scheduler_read_at_ == 0;
  const Nanoseconds off = time - now(CLOCK_THREAD_CPUTIME_ID) - off_cpu_;
  off_cpu_ += off;
  if (!is_first && off < noise && time - scheduler_read_at_ < binding_interval) return;

  const long yields = count_yields();
  const bool has_yielded = std::exchange(yields_, yields) != yields;
  if (is_first || time - scheduler_read_at_ > reading_interval) read_scheduler(log, time);
  if (is_first) preempted_ = queued_;
  if (is_first || off < noise) return;
  const Nanoseconds preempted = has_yielded ? std::clamp<Nanoseconds>(queued_ - preempted_, 0, off) : off;
  preempted_ += preempted;
  // The scheduler does not count what a hypervisor takes.
  if (scheduler_read_at_ == time) preempted_ = std::min(preempted_, queued_);
  log.append(record::OffCpu{time, preempted, off - preempted});
}

void Scheduling::read_scheduler(Log& log, Nanoseconds time) {
  const Unnoticed unnoticed;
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
