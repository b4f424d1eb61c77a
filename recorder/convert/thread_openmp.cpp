// Teams, tasks and locks, in the records that Score-P would write.
#include "thread_converter.hpp"

namespace scout::recorder {

void ThreadConverter::fork(record::Fork fork) {
  const Survey::Fork& facts = survey_.forks.at(summary_.forks++);
  const PathId path = site_at(fork.site).path;
  if (scopes_.size() == 1 && !is_running_) begin_thread(fork.time);
  pass_gap(path, fork.time, fork.site);
  spend_in_recorder(path);
  cursor_.move_to(paths_.parent(path));
  cursor_.write(OTF2_EvtWriter_ThreadFork, OTF2_PARADIGM_OPENMP, process_.team_sizes[facts.members]);
  lessons_.timed_calls += is_rehearsal() ? 1 : 0;
}

void ThreadConverter::leave_ended_team(Nanoseconds time) {
  if (scopes_.size() < 2 || scopes_[1].kind != Scope::Kind::other_team || scopes_[1].time > time) return;
  close_scope(Scope::Kind::other_team, Nanoseconds{scopes_[1].time});
}

void ThreadConverter::begin_team(record::TeamBegin begin) {
  const Survey::Fork* fork = fork_of(process_.logs, begin.team);
  const bool is_own = begin.team.master == survey_.log.header.thread;
  if (!is_own && scopes_.size() > 1) close_scope(Scope::Kind::other_team, std::min(scopes_[1].time, begin.time));
  if (fork == nullptr) return;
  const auto [known, is_new] = parallel_regions_.try_emplace({std::uint32_t{begin.team.master}, fork->site});
  if (is_new) {
    known->second = is_own ? site_at(fork->site).path
                           : paths_.child({}, process_.logs[begin.team.master]->parallel_regions.at(fork->site));
  }
  if (summary_.begin == 0) summary_.begin = summary_.started = begin.time;
  // Before the fork, a worker had nothing to do.
  const Nanoseconds preempted = std::min(take_off_cpu(begin.time).preempted, begin.time - fork->time);
  samples_.clear();
  cursor_.advance(begin.time);
  const OTF2_CommRef team = process_.teams[fork->members];
  cursor_.write(OTF2_EvtWriter_ThreadTeamBegin, team);
  open_scope(known->second, {.kind = is_own ? Scope::Kind::own_team : Scope::Kind::other_team,
                             .construct = paths_[known->second].region,
                             .time = fork->join != 0 ? fork->join : end_of_log(),
                             .team = team});
  cursor_.add(Amount::preempted, preempted);
}

void ThreadConverter::enter_implicit_barrier(Nanoseconds time) {
  pass_gap(implicit_barrier_, time);
  open_scope(implicit_barrier_, {.kind = Scope::Kind::implicit_barrier});
}

void ThreadConverter::join(Nanoseconds time) {
  close_scope(Scope::Kind::own_team, time);
  cursor_.advance(time);
  cursor_.write(OTF2_EvtWriter_ThreadJoin, OTF2_PARADIGM_OPENMP);
}

// The records of a task lie on top of whatever the thread was in.
void ThreadConverter::begin_task(Nanoseconds time) {
  const PathId path = survey_.tasks.at(next_task_++);
  if (scopes_.size() == 1) return;
  if (scopes_.back().is_call()) add_to_call(take_off_cpu(time));
  pass_gap({}, time);
  cursor_.move_to({});
  const auto generation = static_cast<std::uint32_t>(next_task_ % 0xffff'ffff + 1);
  cursor_.write(OTF2_EvtWriter_ThreadTaskSwitch, scopes_.back().team, 0, generation);
  cursor_.descend();
  open_scope(path, {.kind = Scope::Kind::task, .construct = paths_[path].region, .site = generation});
}

void ThreadConverter::release_lock(record::LockReleased release) {
  const auto [known, is_new] = releases_.try_emplace({paths_.parent(scopes_.back().last), release.construct});
  if (is_new) known->second = paths_.child(known->first.first, regions::of_release(release.construct));
  pass_gap(known->second, release.time);
  cursor_.move_to(known->second);
  cursor_.write(OTF2_EvtWriter_ThreadReleaseLock, OTF2_PARADIGM_OPENMP, release.lock, release.turn);
  cursor_.move_to(known->first.first);
}

}  // namespace scout::recorder
