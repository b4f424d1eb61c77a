#include "poll_run.hpp"

#include <algorithm>
#include <utility>

namespace scout::recorder {
namespace {

constexpr Nanoseconds longest_without_work = 5'000;
constexpr Nanoseconds quick_cycle = 2'000;

}  // namespace

Nanoseconds PollGaps::idle_time(Nanoseconds begin, Nanoseconds end) {
  constexpr Nanoseconds cost_of_sleep = 100'000;  // at most, in CPU time
  const Nanoseconds gap = std::max<Nanoseconds>(0, end - begin);
  const Nanoseconds slept = std::min(slept_, gap);
  if (gap <= shortest_sleep) return gap <= longest_without_work ? gap : slept;
  const Nanoseconds cpu_at_begin = cpu_ + (begin - read_at_);
  read_cpu_clock(end);
  // A virtual machine may charge a sleep with far more CPU time than its usual cost.
  const Nanoseconds work = std::min(cpu_ - cpu_at_begin, gap - slept);
  // A share of the gap alone would take work for sleep whenever the thread loses its core.
  return work <= std::min(gap / 2, cost_of_sleep + gap / 1000) ? gap : slept;
}

void PollRun::open(Nanoseconds time) {
  is_open_ = true;
  planned_ = to_skip_ = 0;
  cycle_ = 0;
  last_leave_ = time;
  probed.reset();
  records_.clear();
  gaps_.begin(time);
}

void PollRun::add_skipped(Nanoseconds time) {
  const Nanoseconds skipped = std::exchange(planned_, 0) - std::exchange(to_skip_, 0);
  if (skipped == 0) return;
  // What goes far beyond their usual time is one gap, of work or of sleep.
  const Nanoseconds elapsed = std::max<Nanoseconds>(0, time - last_leave_);
  const bool is_usual = elapsed <= 2 * skipped * cycle_ + longest_without_work;
  const Nanoseconds polling = is_usual ? elapsed : skipped * cycle_;
  cycle_ = is_usual ? elapsed / (skipped + 1) : 0;
  add({site_, 0, 0, polling});
  last_leave_ += polling;
}

void PollRun::add(std::uint32_t site, Nanoseconds enter, Nanoseconds leave, Nanoseconds idle, bool may_skip) {
  constexpr Nanoseconds longest_skip = 20'000;
  const Nanoseconds before = std::max<Nanoseconds>(0, enter - last_leave_);
  const Nanoseconds cycle = std::max<Nanoseconds>(0, leave - last_leave_);
  add({site, before - idle, idle, std::max<Nanoseconds>(0, cycle - before)});
  last_leave_ += std::max(cycle, before);
  gaps_.begin(last_leave_);
  site_ = site;
  if (cycle > quick_cycle || !may_skip) return;
  if (cycle_ == 0) cycle_ = std::max<Nanoseconds>(cycle, 1);
  // The number varies, so that it does not fall into step with a loop of several polls.
  planned_ = to_skip_ = static_cast<std::int32_t>(longest_skip / cycle_ + leave % 3);
}

record::SplitPolls* PollRun::find(std::uint32_t site) {
  constexpr std::size_t most_sites = 64;
  if (generation_ != log_.generation() || records_.size() > most_sites) records_.clear();
  const auto known = std::ranges::find_if(records_, [&](const auto* polls) { return polls->site == site; });
  return known != records_.end() ? *known : nullptr;
}

void PollRun::add(const record::SplitPolls& times) {
  if (record::SplitPolls* known = find(times.site)) {
    *known = {times.site, known->work + times.work, known->idle + times.idle, known->inside + times.inside};
  } else if (record::SplitPolls* added = log_.append(times)) {
    if (std::exchange(generation_, log_.generation()) != log_.generation()) records_.clear();
    records_.push_back(added);
  }
}

}  // namespace scout::recorder
