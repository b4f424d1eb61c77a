// A run of polls becomes work, polls and idle time, each in one piece.
#include "thread_converter.hpp"

namespace scout::recorder {
namespace {

Nanoseconds share_of(Nanoseconds time, Nanoseconds part, Nanoseconds whole) {
  const double share = static_cast<double>(part) / static_cast<double>(std::max<Nanoseconds>(whole, 1));
  return static_cast<Nanoseconds>(share * static_cast<double>(time));
}

}  // namespace

void ThreadConverter::add_polls(const record::SplitPolls& times, bool is_last) {
  const PathId previous = polls_.empty() ? scopes_.back().last : polls_.back().path;
  if (is_in_mpi() || !previous.valid()) throw Error("a poll is out of place");
  polled_time_ += times.work + times.idle + times.inside;
  polls_.push_back(
      {previous, site_at(times.site).path, times, std::exchange(samples_, {}), std::exchange(details_, {}), is_last});
}

Gap ThreadConverter::gap_before(const Polls& polls, Nanoseconds length) const {
  return {scopes_.back().construct, polls.previous, polls.path, length, polls.samples, true};
}

void ThreadConverter::write_work(OffCpu off, Nanoseconds work) {
  for (const Polls& polls : polls_) {
    if (polls.times.work <= 0) continue;
    const Nanoseconds blocked = share_of(off.blocked, polls.times.work, work);
    const Nanoseconds preempted = share_of(off.preempted, polls.times.work, work);
    const PathId holder = lessons_.gaps.fill(gap_before(polls, polls.times.work - blocked - preempted), cursor_);
    if (blocked > 0) spend_off_cpu(paths_.child(holder, blocked_), Amount::blocked, blocked);
    if (preempted > 0) spend_off_cpu(paths_.child(holder, preempted_), Amount::preempted, preempted);
  }
}

void ThreadConverter::write_waiting(OffCpu off) {
  // A wait begins with a poll. If the only one that failed lies before the work, it is repeated, and takes no time.
  if (const Polls& first = polls_.front(); first.is_last && first.times.work > 0 && first.times.idle > 0) {
    cursor_.move_to(first.previous);
    cursor_.move_to(paths_.parent(first.previous));
  }
  for (Polls& polls : polls_) {
    if (polls.is_last) continue;
    cursor_.move_to(polls.path);
    cursor_.add(Amount::preempted, std::exchange(off.preempted, 0));
    const OTF2_TimeStamp entered = cursor_.timestamp();
    cursor_.advance(cursor_.time() + polls.times.inside);
    details_.swap(polls.details);
    write_details(entered);
    details_.swap(polls.details);
    cursor_.move_to(paths_.parent(polls.path));
    ++summary_.calls;
  }
  for (const Polls& polls : polls_) {
    if (polls.times.idle <= 0) continue;
    const PathId idle = lessons_.gaps.idle(gap_before(polls, 0));
    cursor_.spend(idle, polls.times.idle);
    const Nanoseconds asleep = std::min<Nanoseconds>(off.blocked, polls.times.idle);
    cursor_.add(Amount::sleeping, asleep);
    off.blocked -= asleep;
    cursor_.move_to(paths_.parent(idle));
  }
}

void ThreadConverter::write_polls(std::optional<Nanoseconds> until) {
  const Nanoseconds end = until.value_or(cursor_.time() + polled_time_);
  const OffCpu off = take_off_cpu(end);
  const Nanoseconds preempted = std::min(off.preempted, polled_time_);
  if (is_rehearsal()) {
    lessons_.loops.learn(polls_, std::exchange(poll_overhead_, 0));
    for (const Polls& polls : polls_) lessons_.gaps.learn(gap_before(polls, 0));
  } else {
    const double working_share = lessons_.loops.working_share(polls_);
    Nanoseconds work = 0;
    for (Polls& polls : polls_) {
      const auto [site, own, idle, inside] = polls.times;
      const auto found = static_cast<Nanoseconds>(working_share * static_cast<double>(idle + inside));
      if (working_share > 0)
        polls.times = {site, own + std::max(found, idle), 0, idle + inside - std::max(found, idle)};
      work += polls.times.work;
    }
    // Any part may be preempted. The work was blocked only for what does not fit into the waiting.
    OffCpu in_work{share_of(preempted, work, polled_time_)};
    in_work.blocked = std::clamp<Nanoseconds>(off.blocked - (polled_time_ - work), 0, work - in_work.preempted);
    if (working_share == 0) write_work(in_work, work);
    write_waiting({preempted - in_work.preempted, off.blocked - in_work.blocked});
    if (working_share > 0) write_work(in_work, work);
  }
  cursor_.advance(end);
  scopes_.back().last = polls_.back().path;
  polls_.clear();
  polled_time_ = 0;
}

}  // namespace scout::recorder
