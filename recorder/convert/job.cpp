#include "job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>

#include "io/text/formats.hpp"
#include "last_states.hpp"
#include "names.hpp"
#include "operations.hpp"
#include "sample_counter.hpp"
#include "scout/text.hpp"
#include "scout/version.hpp"

namespace scout::recorder {
namespace {

/// How a clock relates to that of rank 0, at the start and at the end. All zero if it is that clock.
struct Clock {
  LogHeader::ClockOffset first;
  LogHeader::ClockOffset last;
};

Clock measured_clock(const LogHeader& header) {
  auto [first, last] = Clock{header.offsets[0], header.offsets[1]};
  if (last.time == 0) last = {first.time + 1, first.offset, first.error};  // the run was cut short
  // A drift that the errors could explain would only make the better measurement worse.
  if (std::abs(last.offset - first.offset) <= first.error + last.error) {
    first.offset = last.offset = first.error <= last.error ? first.offset : last.offset;
  }
  return {first, last};
}

struct Job {
  Job(const std::filesystem::path& folder, JobSummary& summary)
      : facts(summary.facts),
        definitions(paths, summary.ranks),
        archive(folder, definitions, fmt::format("scout {}", version()), OTF2_CHUNK_SIZE_EVENTS_DEFAULT,
                OTF2_CHUNK_SIZE_MIN) {}

  otf2::EventWriter open(const JobDefinitions::Location& location, const Clock& clock) {
    otf2::EventWriter events = archive.open(definitions.add_location(definitions.location_count(), location));
    for (const auto& [time, offset, error] : {clock.first, clock.last}) {
      if (time != 0) events.clock_offsets[static_cast<OTF2_TimeStamp>(time)] = {offset, static_cast<double>(error)};
    }
    return events;
  }

  RunFacts& facts;
  CallPaths paths;
  SampleCounter samples;
  std::map<std::string, Symbols> files;
  JobDefinitions definitions;
  otf2::ArchiveWriter archive;
};

/// What the logs of a job say about its end.
struct JobEnding {
  int error = 0;                       ///< the errno that ended a log early
  std::string abort;                   ///< who called MPI_Abort
  std::uint32_t lost_ranks = 0;        ///< that have no log
  std::uint32_t unfinished_ranks = 0;  ///< whose logs do not reach the end of MPI_Finalize

  /// A signal explains why ranks did not finish, unless it was how the launcher passed on an abort.
  void add_to(RunFacts& facts) const {
    std::vector<std::string>& clauses = facts.shortcomings;
    auto next = clauses.begin() + (facts.signal != 0 ? 1 : 0);
    if (lost_ranks > 0) next = clauses.insert(next, format_count(lost_ranks, "rank") + " left no log") + 1;
    if (unfinished_ranks > 0 && error == 0) {
      clauses.insert(next,
                     format_count(unfinished_ranks, "rank") + " never reached MPI_Finalize, or a log lacks its end");
    }
    if (!abort.empty()) clauses.insert(clauses.begin(), abort);
    if (error != 0) {
      clauses.insert(clauses.begin(),
                     fmt::format("the recording stopped before the program did: {}", std::strerror(error)));
    }
  }
};

/// Turns the calls of one log into Enters and Leaves of their callers, of the gaps between them, and of themselves.
class ThreadConverter {
 public:
  ThreadConverter(Job& job, OperationWriter& operations, LastStates& last_states, otf2::EventWriter& events, Rank rank)
      : job_(job),
        operations_(operations),
        last_states_(last_states),
        events_(events),
        rank_(rank),
        addresses_(job.paths, job.files) {}

  /// `end_of_run` is for a log that went on as long as its process: what it was doing lasted until then.
  /// `is_finalized` says that an earlier log of the process reached the end of MPI_Finalize.
  void convert(const LogFile& log, std::optional<Nanoseconds> end_of_run, bool is_finalized) {
    LogReader reader(log);
    for (RawRecord record = reader.next(); record.kind != Kind::end; record = reader.next()) read(record);
    write_polls();
    // A call that has logged what it did was about to return.
    if (end_of_run && !is_finalized && details_.empty()) cut_short_ = &log.header;
    if (is_in_call_) {
      write_last_state();
      leave_call(end_of_run.value_or(time_));
    } else if (end_of_run && log.header.thread == 0 && call_.valid() && !has_finalized) {
      const PathId outermost = job_.paths[pass_gap(PathId(), *end_of_run).gap].parent;
      if (outermost.valid()) leave(outermost);
      call_ = {};
    } else if (call_.valid() && !has_finalized) {
      write_switches(log.header.last_seen);
      write_last_state();
    }
    end_thread();
    if (log.header.thread == 0 && calls > 0) {
      job_.definitions.programs.insert(addresses_.program());
      job_.facts.programs.insert(command_.empty()
                                     ? addresses_.program()
                                     : program_name({command_.data(), command_.size()}, addresses_.executable()));
    }
  }

  std::uint64_t calls = 0;
  Nanoseconds first_enter = 0;
  Nanoseconds first_leave = 0;
  bool has_finalized = false;
  std::uint64_t leaves = 0;
  std::vector<std::uint64_t> leaves_by_log;  ///< as the process counted them at its end
  std::string abort;                         ///< a clause, if it called MPI_Abort

 private:
  struct Site {
    PathId path;
    Function function;
    bool is_script;
  };

  /// The polls from one site in a run, or the gap before the one that ends it.
  struct Polls {
    PathId previous;
    PathId path;
    record::SplitPolls times;
    std::vector<RawRecord> samples;
    std::vector<RawRecord> details;
    bool is_last;
  };

  void read(const RawRecord& raw) {
    switch (raw.kind) {
      case Kind::module: return addresses_.define(raw.as<record::Module>(), raw.text<record::Module>());
      case Kind::script_function:
        return addresses_.define(raw.as<record::ScriptFunction>(), raw.text<record::ScriptFunction>(),
                                 raw.text<record::ScriptFunction>(1));
      case Kind::site: {
        const auto site = raw.as<record::Site>();
        return sites_.push_back(
            {addresses_.site(site, raw.tail<record::Site, Address>()), site.function, site.is_script != 0});
      }
      case Kind::sample: return samples_.push_back(raw);
      case Kind::enter: return enter_call(raw.as<record::Enter>().site, raw.as<record::Enter>().time);
      case Kind::leave: ++leaves; return leave_call(raw.as<record::Leave>().time);
      case Kind::polls: {
        const auto polls = raw.as<record::Polls>();
        enter_call(polls.site, time_ + polls.before);
        return leave_call(time_ + polls.inside);
      }
      case Kind::split_polls: return add_polls(raw.as<record::SplitPolls>(), false);
      case Kind::last_poll: last_poll_ = raw.as<record::LastPoll>(); return;
      case Kind::measurement_switch: return switches_.push_back(raw.as<record::Switch>());
      case Kind::awaited:
      case Kind::awaited_requests: return;
      case Kind::thread_end: write_polls(); return end_thread();
      case Kind::command: command_ = raw.tail<record::Command, char>(); return;
      case Kind::unknown:
        if (is_in_call_) job_.facts.unknown_calls.insert(job_.paths.region(call_).name);
        return;
      case Kind::abort: abort += fmt::format(" with code {}", std::int32_t{raw.as<record::Abort>().code}); return;
      case Kind::process_end: leaves_by_log = raw.tail<record::ProcessEnd, std::uint64_t>(); return;
      default: return details_.push_back(raw);
    }
  }

  void enter_call(std::uint32_t site, Nanoseconds time) {
    if (site >= sites_.size() || is_in_call_) throw Error("a call is out of place");
    const bool ends_run = last_poll_.has_value();
    if (const auto last = std::exchange(last_poll_, std::nullopt)) {
      const Nanoseconds gap = time - time_ - polled_time_;
      const Nanoseconds idle = last->follows_idle_time != 0 ? gap : 0;
      add_polls({site, gap - idle, idle, 0}, true);
    }
    write_polls();
    if (calls++ == 0) first_enter = time;
    has_finalized = sites_[site].function == Function::Finalize;
    if (sites_[site].function == Function::Abort) abort = fmt::format("rank {} called MPI_Abort", rank_.index());
    if (!ends_run) enter_callers(pass_gap(sites_[site].path, time));
    enter(call_);
    is_sampled_ = !sites_[site].is_script;
    is_in_call_ = true;
  }

  void leave_call(Nanoseconds time) {
    if (!is_in_call_) throw Error("a return is out of place");
    if (calls == 1) first_leave = time;
    const OTF2_TimeStamp entered = timestamp();
    time_ = std::max(time_, time);
    operations_.write(events_, details_, entered, timestamp());
    details_.clear();
    leave(call_);
    is_in_call_ = false;
  }

  void add_polls(const record::SplitPolls& times, bool is_last) {
    if (times.site >= sites_.size() || is_in_call_ || !call_.valid()) throw Error("a poll is out of place");
    polled_time_ += times.work + times.idle + times.inside;
    polls_.push_back({polls_.empty() ? call_ : polls_.back().path, sites_[times.site].path, times,
                      std::exchange(samples_, {}), std::exchange(details_, {}), is_last});
  }

  /// The work of a run comes first. Its polls and its idle time then follow each other, and so make one wait.
  void write_polls() {
    if (polls_.empty()) return;
    std::vector<RawRecord> later_samples = std::exchange(samples_, {});
    for (Polls& polls : polls_) {
      if (polls.times.work <= 0) continue;
      move_to(polls.previous);
      samples_ = std::move(polls.samples);
      enter_callers(pass_gap(polls.path, time_ + polls.times.work));
    }
    for (Polls& polls : polls_) {
      if (polls.is_last) continue;
      move_to(polls.path);
      enter(call_);
      ++calls;
      is_in_call_ = true;
      details_ = std::move(polls.details);
      leave_call(time_ + polls.times.inside);
    }
    for (const Polls& polls : polls_) {
      if (polls.times.idle <= 0) continue;
      move_to(polls.previous);
      const CallPaths::Transition& transition = leave_callers(polls.path);
      const PathId gap = job_.paths.idle(transition.gap);
      enter(gap);
      time_ += polls.times.idle;
      leave(gap);
      enter_callers(transition);
    }
    move_to(polls_.back().path);
    samples_ = std::move(later_samples);
    polls_.clear();
    polled_time_ = 0;
  }

  /// Takes no time, and passes no gap.
  void move_to(PathId next) {
    if (next != call_) enter_callers(leave_callers(next));
  }

  const CallPaths::Transition& leave_callers(PathId next) {
    const CallPaths::Transition& transition = job_.paths.transition(call_, next);
    for (const PathId path : transition.left) leave(path);
    return transition;
  }

  void enter_callers(const CallPaths::Transition& transition) {
    call_ = transition.entered.back();
    for (const PathId path : std::span(transition.entered).first(transition.entered.size() - 1)) enter(path);
  }

  const CallPaths::Transition& pass_gap(PathId next, Nanoseconds until) {
    const CallPaths::Transition& transition = leave_callers(next);
    const PathId gap = transition.gap;
    const Nanoseconds length = until - time_;
    if (gap.valid()) enter(gap);
    write_switches(until);
    write_last_state();
    time_ = std::max(time_, until);
    if (gap.valid()) {
      leave(gap);
      if (is_sampled_) job_.samples.count_visit(gap, length);
      for (const RawRecord& sample : samples_) {
        const PathId function = addresses_.sample(sample.tail<record::Sample, Address>(), job_.paths[gap].parent);
        job_.samples.count_sample(gap, function, sample.as<record::Sample>().periods, length);
      }
    }
    samples_.clear();
    return transition;
  }

  void write_switches(Nanoseconds until) {
    auto next = switches_.begin();
    for (; next != switches_.end() && next->time <= until; ++next) {
      time_ = std::max(time_, Nanoseconds{next->time});
      events_.write(OTF2_EvtWriter_MeasurementOnOff, timestamp(),
                    next->is_on != 0 ? OTF2_MEASUREMENT_ON : OTF2_MEASUREMENT_OFF);
    }
    switches_.erase(switches_.begin(), next);
  }

  /// Does nothing until the log has been read, and only once after that.
  void write_last_state() {
    const LogHeader* header = std::exchange(cut_short_, nullptr);
    if (header == nullptr) return;
    time_ = std::max(time_, header->last_seen);
    last_states_.write(events_, header->thread, timestamp());
  }

  void end_thread() {
    write_switches(std::numeric_limits<Nanoseconds>::max());
    if (!call_.valid()) return;
    for (PathId path = job_.paths[call_].parent; path.valid(); path = job_.paths[path].parent) leave(path);
    call_ = {};
  }

  [[nodiscard]] OTF2_TimeStamp timestamp() const { return static_cast<OTF2_TimeStamp>(time_); }
  void enter(PathId path) { events_.write(OTF2_EvtWriter_Enter, timestamp(), job_.definitions.region(path)); }
  void leave(PathId path) { events_.write(OTF2_EvtWriter_Leave, timestamp(), job_.definitions.region(path)); }

  Job& job_;
  OperationWriter& operations_;
  LastStates& last_states_;
  otf2::EventWriter& events_;
  Rank rank_;
  AddressSpace addresses_;
  std::vector<char> command_;
  std::vector<Site> sites_;
  std::vector<RawRecord> samples_;        ///< of the current gap
  std::vector<record::Switch> switches_;  ///< likewise
  std::vector<RawRecord> details_;        ///< of the current call
  PathId call_;                           ///< the current one, or the last
  std::vector<Polls> polls_;              ///< of the current run, after its first
  Nanoseconds polled_time_ = 0;           ///< their sum
  std::optional<record::LastPoll> last_poll_;
  const LogHeader* cut_short_ = nullptr;  ///< of a log whose last state is yet to be written
  bool is_in_call_ = false;
  bool is_sampled_ = false;  ///< the gap after that call
  Nanoseconds time_ = 0;
};

}  // namespace

JobSummary convert_job(std::span<const LogFile> logs, const std::filesystem::path& folder, const RunFacts& facts) {
  JobSummary summary{.ranks = logs.front().header.ranks, .facts = facts};
  JobEnding ending;
  std::map<std::uint64_t, Clock> clocks;
  for (const LogFile& log : logs) {
    if (log.header.offsets[0].time != 0) clocks[log.header.clock] = measured_clock(log.header);
    ending.error = std::max(ending.error, log.header.error);
    summary.overhead = std::max(summary.overhead, log.header.overhead);
  }
  Nanoseconds end = 0;
  for (const LogFile& log : logs) end = std::max(end, log.header.last_seen + clocks[log.header.clock].last.offset);
  Nanoseconds begin = end;

  Job job(folder, summary);
  auto log = logs.begin();
  for (std::uint32_t rank = 0; rank < summary.ranks; ++rank) {
    if (log == logs.end() || log->header.rank != rank || log->header.thread != 0) {
      job.archive.close(job.open({rank, 0, "unknown"}, {}));
      ++ending.lost_ranks;
    }
    OperationWriter operations(job.definitions);
    const auto of_others = std::find_if(log, logs.end(), [&](const LogFile& next) { return next.header.rank != rank; });
    LastStates last_states({log, of_others}, job.paths, job.definitions, facts.has_failed());
    std::vector<std::uint64_t> leaves;
    std::vector<std::uint64_t> expected_leaves;
    for (; log != of_others; ++log) {
      const LogHeader& header = log->header;
      const Clock& clock = clocks[header.clock];
      otf2::EventWriter events = job.open({rank, header.thread, header.host}, clock);
      ThreadConverter thread(job, operations, last_states, events, Rank(rank));
      thread.convert(*log, header.error == 0 ? std::optional(end - clock.last.offset) : std::nullopt,
                     !expected_leaves.empty());
      job.archive.close(events);

      summary.calls += thread.calls;
      leaves.push_back(thread.leaves);
      if (header.thread == 0) expected_leaves = thread.leaves_by_log;
      if (header.version == LogHeader::first_version && (thread.has_finalized || !expected_leaves.empty())) {
        expected_leaves = leaves;
      }
      if (ending.abort.empty()) ending.abort = thread.abort;
      if (thread.calls == 0) continue;
      begin = std::min(begin, thread.first_enter + clock.first.offset);
      summary.duration = std::max(summary.duration, end - thread.first_leave - clock.first.offset);
    }
    job.samples.end_rank(Rank(rank));
    if (leaves != expected_leaves) ++ending.unfinished_ranks;
  }
  ending.add_to(summary.facts);
  for (const auto& [name, value] : summary.facts.properties()) job.archive.set_property(name, value);
  job.definitions.complete(begin);
  job.archive.finish(end);
  write_samples(folder, std::move(job.samples).finish(job.paths));
  return summary;
}

}  // namespace scout::recorder
