#include "call.hpp"

#include <utility>

namespace scout::recorder {

// The call turns out to be no poll that can be skipped.
void Call::take_time() {
  if (!is_timed()) enter_ = thread_.begin_call();
}

void Call::enter() {
  take_time();
  thread_.polls.close();
  if (thread_.log.failed()) return;
  has_entered_ = true;
  header().last_seen = enter_;
  log(record::Enter{thread_.sites.current(function_), enter_});
}

void Call::leave() {
  if (!std::exchange(has_entered_, false)) return;
  if (is_unknown_ && result_ == MPI_SUCCESS) log(record::Unknown{});
  const Nanoseconds time = header().last_seen = thread_.stamp();
  log(record::Leave{time});
  ++thread_.milestones;
  if (is_idle_poll_) thread_.polls.open(time);
}

void Call::log_switch(bool is_on) {
  take_time();
  header().last_seen = enter_;
  log(record::Switch{is_on, enter_});
  thread_.polls.close();  // the sums of a run would not tell on which side of the switch its time lay
}

bool Call::proceed() {
  enter();
  void* awaited = log_awaited();
  const bool succeeded = forward();
  if (awaited != nullptr) thread_.log.retract(awaited);
  return succeeded;
}

void* Call::log_awaited() {
  constexpr std::size_t most_requests = 1 << 20;  // the length of a record is bounded
  Log& log = thread_.log;
  if (need_count_ > 0)
    return log.append(record::Awaited{need_count_}, std::span(std::as_const(needs_)).first(need_count_));
  if (requests_.empty() || requests_.size() > most_requests) return nullptr;
  return log.append(record::AwaitedRequests{sizeof(MPI_Request)}, requests_);
}

// Whatever differs among the probes of a run becomes a wildcard, so a run adds at most four records.
void Call::log_probe() {
  std::optional<record::Need>& probed = thread_.polls.probed;
  record::Need& need = needs_[0];
  if (probed && probed->peer != need.peer) need.peer = no_rank;
  if (probed && probed->tag != need.tag) need.tag = any_tag;
  if (probed && probed->scope != need.scope) need = {need.type, no_rank, need.tag, 0};
  if (std::exchange(probed, need) != need) log_awaited();
}

void Call::log_poll() {
  take_time();
  PollRun& run = thread_.polls;
  const bool is_in_run = run.is_open() && !thread_.log.failed();
  const Nanoseconds idle = is_in_run ? run.idle_time(enter_) : 0;
  // The first poll of a run is an ordinary call, which ends the computation before it.
  if (is_idle_poll_ && is_in_run) {
    if (need_count_ > 0) log_probe();
    const std::uint32_t site = thread_.sites.current(function_);
    const Nanoseconds time = header().last_seen = thread_.stamp();
    if (file_request_ != 0 && !run.has_record(site)) log_file_test();  // it belongs to the record that follows
    run.add(site, enter_, time, idle, file_request_ == 0);
  } else {
    if (is_in_run) log(record::SplitLastPoll{idle});
    enter();
    if (is_idle_poll_) log_file_test();
  }
}

void Call::log_file_test() {
  if (file_request_ != 0) log(record::Request{record::Request::Step::file_tested, file_request_});
}

}  // namespace scout::recorder
