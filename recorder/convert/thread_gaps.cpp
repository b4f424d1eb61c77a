// The time between two calls: on the CPU, and off it.
#include "thread_converter.hpp"

namespace scout::recorder {

void ThreadConverter::add_sample(Place place, std::uint32_t periods) {
  if (periods > 0) samples_.push_back({place, periods});
}

void ThreadConverter::add_overhead(std::uint32_t periods) {
  if (!polls_.empty()) {
    poll_overhead_ += periods;
  } else if (is_rehearsal()) {
    lessons_.overhead += periods * sampling_period;
  }
}

ThreadConverter::OffCpu ThreadConverter::take_off_cpu(Nanoseconds until) {
  OffCpu sum;
  for (; !off_cpu_.empty() && off_cpu_.front().time <= until; off_cpu_.pop_front())
    sum = {sum.preempted + off_cpu_.front().preempted, sum.blocked + off_cpu_.front().blocked};
  return sum;
}

void ThreadConverter::add_to_call(OffCpu off) {
  cursor_.add(Amount::preempted, off.preempted);
  cursor_.add(Amount::blocked, off.blocked);
}

void ThreadConverter::spend_off_cpu(PathId path, Amount amount, Nanoseconds length) {
  if (length == 0) return;
  cursor_.spend(path, length);
  cursor_.add(amount, length);
}

void ThreadConverter::pass_gap(PathId to, Nanoseconds until, std::optional<std::uint32_t> site) {
  if (!polls_.empty()) write_polls();
  if (summary_.begin == 0) summary_.begin = summary_.started = until;
  Scope& scope = scopes_.back();
  if (scope.is_call() || (scope.kind == Scope::Kind::thread && !is_running_)) {
    if (!scope.is_call()) take_off_cpu(until);
    samples_.clear();
    return cursor_.advance(until);
  }
  const Nanoseconds length = std::max<Nanoseconds>(0, until - cursor_.time());
  OffCpu off = off_cpu_.empty() ? OffCpu() : take_off_cpu(until);
  off.preempted = std::min(off.preempted, length);
  off.blocked = std::min(off.blocked, length - off.preempted);
  const std::uint32_t to_site = site ? *site + 1 : 0;
  const std::uint64_t sites = std::uint64_t{std::exchange(scope.last_site, to_site)} << 32 | to_site;
  const Gap gap{
      scope.construct, std::exchange(scope.last, to), to, length - off.preempted - off.blocked, samples_, false, sites};
  if (is_rehearsal()) {
    lessons_.gaps.learn(gap);
  } else if (length > 0 || !folds_.empty()) {
    const PathId holder = lessons_.gaps.fill(gap, cursor_);
    if (!folds_.empty()) write_folds(holder, off.blocked);
    if (off.blocked > 0) spend_off_cpu(paths_.child(holder, blocked_), Amount::blocked, off.blocked);
    if (off.preempted > 0) spend_off_cpu(paths_.child(holder, preempted_), Amount::preempted, off.preempted);
  }
  cursor_.advance(until);
  samples_.clear();
  folds_.clear();
}

void ThreadConverter::spend_in_recorder(PathId call) {
  const Nanoseconds cost = lessons_.cost_of_a_call;
  if (cost > 0) cursor_.spend(paths_.child(paths_.parent(call), recorder_), cost);
}

}  // namespace scout::recorder
