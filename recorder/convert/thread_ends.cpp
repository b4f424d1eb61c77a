// Where a thread begins and ends, also in a run that was cut short.
#include "thread_converter.hpp"

namespace scout::recorder {

void ThreadConverter::begin_thread(Nanoseconds time) {
  if (survey_.is_worker) return;
  pass_gap({}, time);
  is_running_ = true;
  if (survey_.log.header.thread != 0)
    cursor_.write(OTF2_EvtWriter_ThreadBegin, OTF2_UNDEFINED_COMM, OTF2_UNDEFINED_UINT64);
}

void ThreadConverter::stop_thread(Nanoseconds time) {
  leave_ended_team(time);
  while (scopes_.size() > 1) close_scope(time);
  if (is_running_) pass_gap({}, time);
  cursor_.write_switches(std::numeric_limits<Nanoseconds>::max());
  cursor_.move_to({});
  scopes_.back().last = {};
  is_running_ = false;
}

Nanoseconds ThreadConverter::end_of_log() const {
  return survey_.log.header.error == 0 ? process_.end_of_run : survey_.log.header.last_seen;
}

void ThreadConverter::end_log() {
  const LogHeader& header = survey_.log.header;
  if (!polls_.empty()) write_polls();
  if (scopes_.back().kind == Scope::Kind::implicit_barrier) leave_ended_team(std::numeric_limits<Nanoseconds>::max());
  if (summary_.has_finalized && scopes_.size() == 1) return stop_thread(cursor_.time());
  const bool is_active = is_running_ || scopes_.size() > 1;
  const bool lasts = scopes_.size() > 1 || (header.thread == 0 && header.error == 0);
  const Nanoseconds end = lasts ? end_of_log() : header.last_seen;
  const Nanoseconds unseen = end - std::max(header.last_seen, cursor_.time());
  const Nanoseconds asleep = is_active && !scopes_.back().is_call() && unseen > longest_unseen ? unseen : 0;
  // A call that has logged what it did was about to return.
  if (is_active && survey_.calls_mpi && header.error == 0 && !process_.has_ended && details_.empty()) {
    const PathId function = write_last_state();
    if (asleep > 0) spend_off_cpu(paths_.child(function, blocked_), Amount::blocked, asleep);
    cursor_.advance(end);
    return stop_thread(cursor_.time());
  }
  if (asleep > 0) off_cpu_.push_back({end, 0, asleep});
  stop_thread(end);
}

PathId ThreadConverter::write_last_state() {
  const Nanoseconds seen = survey_.log.header.last_seen;
  PathId function;
  if (!scopes_.back().is_call()) {
    function = lessons_.gaps.last_function({scopes_.back().construct, scopes_.back().last, {}, 0, samples_});
    pass_gap({}, seen);
    cursor_.move_to(function);
  }
  cursor_.advance(seen);
  if (is_rehearsal() && !is_in_mpi() && 2 * sleeps_.length > seen - sleeps_.since) lessons_.last_sleeps = sleeps_.first;
  if (!is_rehearsal() && !lessons_.last_sleeps)
    process_.last_states.write(*cursor_.events(), survey_.log.header.thread, cursor_.timestamp());
  return function;
}

}  // namespace scout::recorder
