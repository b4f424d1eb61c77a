#include <fmt/core.h>

#include <limits>

#include "thread_converter.hpp"

namespace scout::recorder {

ThreadSummary ThreadConverter::convert() && {
  LogReader reader(survey_.log);
  for (RawRecord record = reader.next(); record.kind != Kind::end; record = reader.next()) read(record);
  end_log();
  return std::move(summary_);
}

void ThreadConverter::read(const RawRecord& raw) {
  switch (raw.kind) {
    case Kind::enter: return enter_call(raw.as<record::Enter>());
    case Kind::leave: return leave_call(raw.as<record::Leave>().time);
    case Kind::sample: return add_sample(survey_.samples.at(next_sample_++), raw.as<record::Sample>().periods);
    case Kind::script_sample:
      return add_sample(survey_.samples.at(next_sample_++), raw.as<record::ScriptSample>().periods);
    case Kind::file_sample:
      return add_sample(survey_.routines.at(raw.as<record::FileSample>().like).place,
                        raw.as<record::FileSample>().periods);
    case Kind::off_cpu: return off_cpu_.push_back(raw.as<record::OffCpu>());
    case Kind::overhead: return add_overhead(raw.as<record::Overhead>().periods);
    case Kind::polls: {
      const auto polls = raw.as<record::Polls>();
      enter_call({polls.site, cursor_.time() + polls.before});
      return leave_call(cursor_.time() + polls.inside);
    }
    case Kind::split_polls: return add_polls(raw.as<record::SplitPolls>(), false);
    case Kind::last_poll:
      last_poll_ = {raw.as<record::LastPoll>().follows_idle_time != 0 ? std::numeric_limits<Nanoseconds>::max() : 0};
      return;
    case Kind::split_last_poll: last_poll_ = raw.as<record::SplitLastPoll>(); return;
    case Kind::measurement_switch: return cursor_.add_switch(raw.as<record::Switch>());
    case Kind::routine_call: return call_routine(raw.as<record::Routine>());
    case Kind::folded_calls: return folds_.push_back(raw.as<record::FoldedCalls>());
    case Kind::thread_begin: return begin_thread(raw.as<record::ThreadBegin>().time);
    case Kind::thread_stop: return stop_thread(raw.as<record::ThreadStop>().time);
    case Kind::thread_end: return stop_thread(cursor_.time());
    case Kind::fork: return fork(raw.as<record::Fork>());
    case Kind::team_begin: return begin_team(raw.as<record::TeamBegin>());
    case Kind::implicit_barrier: return enter_implicit_barrier(raw.as<record::ImplicitBarrier>().time);
    case Kind::join: return join(raw.as<record::Join>().time);
    case Kind::task_begin: return begin_task(raw.as<record::TaskBegin>().time);
    case Kind::task_end: return close_scope(Scope::Kind::task, raw.as<record::TaskEnd>().time);
    case Kind::lock_acquired: acquired_ = raw.as<record::LockAcquired>(); return;
    case Kind::lock_released: return release_lock(raw.as<record::LockReleased>());
    case Kind::unknown:
      if (is_in_mpi()) summary_.unknown_calls.insert(paths_.region(site_at(scopes_.back().site).path).name);
      return;
    case Kind::abort:
      summary_.abort += fmt::format(" with code {}", std::int32_t{raw.as<record::Abort>().code});
      return;
    case Kind::module:
    case Kind::script_function:
    case Kind::site:
    case Kind::file_name:
    case Kind::binding:
    case Kind::command:
    case Kind::process_end:
    case Kind::awaited:
    case Kind::awaited_requests: return;
    default: return details_.push_back(raw);
  }
}

const Survey::Site& ThreadConverter::site_at(std::uint32_t site) const {
  if (site >= survey_.sites.size()) throw Error("a call is out of place");
  return survey_.sites[site];
}

bool ThreadConverter::is_in_mpi() const {
  return scopes_.back().kind == Scope::Kind::call && !is_construct(site_at(scopes_.back().site).function);
}

void ThreadConverter::open_scope(PathId path, Scope scope) {
  cursor_.move_to(path);
  cursor_.descend();
  if (scope.team == OTF2_UNDEFINED_COMM) scope.team = scopes_.back().team;
  scopes_.back().last = path;
  scopes_.push_back(scope);
}

void ThreadConverter::close_scope(Nanoseconds time) {
  const Scope scope = scopes_.back();
  if (scope.is_call()) {
    if (!off_cpu_.empty()) add_to_call(take_off_cpu(time));
    const OTF2_TimeStamp entered = cursor_.timestamp();
    cursor_.advance(time);
    write_details(entered);
  } else {
    pass_gap({}, time);
  }
  cursor_.ascend();
  scopes_.pop_back();
  cursor_.move_to(scopes_.size() > 1 || is_running_ ? paths_.parent(scopes_.back().last) : PathId());
  if (scope.kind == Scope::Kind::task) {
    cursor_.move_to({});
    cursor_.ascend();
    cursor_.write(OTF2_EvtWriter_ThreadTaskComplete, scope.team, 0, scope.site);
    cursor_.write(OTF2_EvtWriter_ThreadTaskSwitch, scope.team, 0, 0);
    scopes_.back().last = {};
  }
  if (scope.kind == Scope::Kind::own_team || scope.kind == Scope::Kind::other_team)
    cursor_.write(OTF2_EvtWriter_ThreadTeamEnd, scope.team);
}

void ThreadConverter::close_scope(Scope::Kind kind, Nanoseconds time) {
  const auto found =
      std::find_if(scopes_.rbegin(), scopes_.rend(), [&](const Scope& each) { return each.kind == kind; });
  for (auto count = found == scopes_.rend() ? 0 : found - scopes_.rbegin() + 1; count > 0; --count) close_scope(time);
}

void ThreadConverter::write_details(OTF2_TimeStamp entered) {
  if (!is_rehearsal() && !details_.empty())
    process_.operations.write(*cursor_.events(), details_, entered, cursor_.timestamp());
  details_.clear();
  if (const auto lock = std::exchange(acquired_, std::nullopt))
    cursor_.write(OTF2_EvtWriter_ThreadAcquireLock, OTF2_PARADIGM_OPENMP, lock->lock, lock->turn);
}

void ThreadConverter::enter_call(record::Enter call) {
  const auto [path, function] = site_at(call.site);
  if (is_in_mpi()) throw Error("a call is out of place");
  if (scopes_.back().kind == Scope::Kind::implicit_barrier) leave_ended_team(call.time);
  const auto last_poll = std::exchange(last_poll_, std::nullopt);
  if (last_poll) {
    const Nanoseconds gap = std::max<Nanoseconds>(0, call.time - cursor_.time() - polled_time_);
    const Nanoseconds idle = std::min(gap, Nanoseconds{last_poll->idle});
    add_polls({call.site, gap - idle, idle, 0}, true);
    write_polls(call.time);
  } else {
    pass_gap(path, call.time, call.site);
    if (!is_construct(function)) spend_in_recorder(path);
  }
  open_scope(path, {.kind = Scope::Kind::call, .site = call.site, .time = call.time});
  if (is_construct(function)) return;
  ++summary_.calls;
  sleeps_ = {0, 0, call.time};
  is_running_ = !survey_.is_worker;
  summary_.has_finalized = function == Function::Finalize;
  if (function == Function::Abort) summary_.abort = fmt::format("rank {} called MPI_Abort", survey_.log.header.rank);
}

void ThreadConverter::leave_call(Nanoseconds time) {
  const Scope& call = scopes_.back();
  if (!call.is_call()) throw Error("a return is out of place");
  if (is_rehearsal() && call.kind == Scope::Kind::call) {
    lessons_.shortest_call = std::min(lessons_.shortest_call, time - call.time);
    ++lessons_.timed_calls;
  }
  if (summary_.calls == 1 && is_in_mpi()) summary_.started = time;
  close_scope(time);
}

ThreadSummary convert_thread(ProcessContext& process, Survey& log, otf2::EventWriter& events) {
  Lessons lessons{Gaps(log.paths)};
  const ThreadSummary rehearsed = ThreadConverter(process, log, lessons, nullptr).convert();
  // Below a percent, it is not worth two more records for each call.
  if (lessons.overhead > std::max(10 * sampling_period, (process.end_of_run - rehearsed.started) / 100)) {
    // The first calls from each place raise the mean, and a part lies behind the real call. To move a send by all of it
    // could take it past its receive.
    const Nanoseconds mean = lessons.overhead / std::max<std::int64_t>(lessons.timed_calls, 1);
    lessons.cost_of_a_call = std::min(mean, lessons.shortest_call) * 4 / 5;
  }

  ThreadSummary summary = ThreadConverter(process, log, lessons, &events).convert();
  summary.overhead = log.log.header.overhead + lessons.overhead + lessons.loops.overhead();
  return summary;
}

}  // namespace scout::recorder
