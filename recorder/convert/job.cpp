#include "job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <fstream>
#include <optional>

#include "in_parallel.hpp"
#include "model/limits.hpp"
#include "recording.hpp"
#include "scout/text.hpp"
#include "scout/version.hpp"
#include "thread.hpp"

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

/// One log on its way through the conversion.
struct Thread {
  const LogFile& log;
  std::optional<Survey> survey = {};
  bool has_location = false;
  ThreadSummary summary = {};
};

struct Process {
  std::span<const LogFile> logs;
  std::span<Thread> threads;
  std::vector<Survey*> surveys = {};
  std::optional<ProcessContext> context = {};
};

bool uses_mpi(const LogFile& log) {
  return !log.path.parent_path().filename().native().starts_with(recording::without_mpi);
}

OTF2_LocationRef location_id(std::uint32_t rank, std::uint32_t thread) { return OTF2_LocationRef{thread} << 32 | rank; }

class JobConverter {
 public:
  JobConverter(std::span<const LogFile> logs, const std::filesystem::path& folder, const RunFacts& facts, bool uses_mpi)
      : logs_(logs),
        uses_mpi_(uses_mpi),
        summary_{.ranks = logs.front().header.ranks, .facts = facts},
        definitions_(summary_.ranks),
        archive_(folder, definitions_, fmt::format("scout {}", version()), OTF2_CHUNK_SIZE_EVENTS_DEFAULT,
                 OTF2_CHUNK_SIZE_MIN) {
    for (const LogFile& log : logs) {
      if (log.header.offsets[0].time != 0) clocks_[log.header.clock] = measured_clock(log.header);
      ending_.error = std::max(ending_.error, log.header.error);
    }
    for (const LogFile& log : logs) end_ = std::max(end_, log.header.last_seen + clocks_[log.header.clock].last.offset);
    begin_ = end_;
  }

  /// Takes a few ranks for each core at a time, so that the memory does not grow with the job.
  JobSummary convert() && {
    for (std::span rest = logs_; !rest.empty();) {
      std::size_t count = std::min(rest.size(), 4 * usable_cores());
      while (count < rest.size() && rest[count].header.rank == rest[count - 1].header.rank) ++count;
      convert(rest.first(count));
      rest = rest.subspan(count);
    }
    add_lost_ranks(summary_.ranks);
    ending_.add_to(summary_.facts);
    for (const auto& [name, value] : summary_.facts.properties()) archive_.set_property(name, value);
    definitions_.complete(begin_);
    archive_.finish(end_);
    summary_.replaced_files = symbols_.replaced();
    return summary_;
  }

 private:
  void convert(std::span<const LogFile> logs) {
    std::vector<Thread> threads;
    threads.reserve(logs.size());
    for (const LogFile& log : logs) threads.push_back({log});
    in_parallel(threads.size(), [&](std::size_t i) { threads[i].survey.emplace(logs[i], symbols_); });

    std::deque<Process> processes;
    std::vector<std::pair<Process*, Thread*>> tasks;  // without a thread, all that call MPI
    for (std::size_t first = 0, last = 0; first < logs.size(); first = last) {
      while (last < logs.size() && logs[last].header.rank == logs[first].header.rank) ++last;
      Process& process = processes.emplace_back(
          Process{logs.subspan(first, last - first), std::span(threads).subspan(first, last - first)});
      define(process);
      tasks.emplace_back(&process, nullptr);
      for (Thread& thread : process.threads) {
        if (thread.has_location && !thread.survey->calls_mpi) tasks.emplace_back(&process, &thread);
      }
    }
    in_parallel(tasks.size(), [&](std::size_t i) {
      const auto [process, only] = tasks[i];
      for (Thread& thread : process->threads) {
        if (only != nullptr ? only == &thread : thread.survey->calls_mpi) write(*process, thread);
      }
    });
    for (const Process& process : processes) sum_up(process);
  }

  /// Gives those before `rank` that have no first log a location without events.
  void add_lost_ranks(std::uint32_t rank) {
    for (; next_rank_ < rank; ++next_rank_, ++ending_.lost_ranks) {
      definitions_.location(next_rank_, {next_rank_, 0, "unknown"}, "");
      archive_.close(archive_.open(next_rank_));
    }
  }

  /// Libraries start threads that next to never run. Those would only lower the efficiencies.
  static bool matters(const Survey& log, Nanoseconds longest_sampled) {
    return log.log.header.thread == 0 || log.calls_mpi || !log.teams.empty() ||
           log.sampled_time > std::max(longest_sampled / 20, 2 * sampling_period);
  }

  /// A job may have slept for long after its last record. `scout run` has seen until when its first process lived.
  void add_last_sleep(const Process& first) {
    const auto has_finalized = [](const Thread& thread) { return !thread.survey->milestones_by_log.empty(); };
    if (ending_.error != 0 || std::ranges::any_of(first.threads, has_finalized)) return;
    if (summary_.facts.has_failed()) return;  // it may have lived on only to dump its core
    std::ifstream notes(first.logs.front().path.parent_path() / recording::alive_file);
    Nanoseconds alive = 0;
    for (Nanoseconds noted = 0; notes >> noted;) alive = std::max(alive, noted);
    if (alive > end_ + longest_unseen) end_ = alive;
  }

  void define(Process& process) {
    const LogHeader& first = process.logs.front().header;
    add_lost_ranks(first.thread == 0 ? first.rank : first.rank + 1);
    next_rank_ = first.rank + 1;
    if (first.rank == 0) add_last_sleep(process);
    Nanoseconds longest_sampled = 0;
    for (Thread& thread : process.threads) longest_sampled = std::max(longest_sampled, thread.survey->sampled_time);

    std::vector<std::uint64_t> indices;
    for (Thread& thread : process.threads) {
      const LogHeader& header = thread.log.header;
      limits::locations.check(header.thread);
      process.surveys.resize(header.thread + 1);
      indices.resize(header.thread + 1);
      process.surveys.back() = &*thread.survey;
      thread.has_location = matters(*thread.survey, longest_sampled);
      if (thread.has_location) {
        indices.back() = definitions_.location(location_id(header.rank, header.thread),
                                               {header.rank, header.thread, header.host}, thread.survey->cpus);
      }
    }
    const std::vector<std::vector<std::uint32_t>> sets = form_teams(process.surveys);
    const bool has_ended = !uses_mpi_ || !process.threads.front().survey->milestones_by_log.empty();
    ProcessContext& context = process.context.emplace(
        ProcessContext{definitions_, process.surveys, std::vector(sets.size(), OTF2_UNDEFINED_COMM),
                       std::vector<std::uint32_t>(sets.size()), OperationWriter(definitions_),
                       LastStates(process.logs, definitions_, summary_.facts.has_failed()),
                       end_ - clocks_[first.clock].last.offset, has_ended});
    for (const Thread& thread : process.threads) {
      for (const Survey::Fork& fork : thread.survey->forks) {
        if (context.teams[fork.members] != OTF2_UNDEFINED_COMM) continue;
        std::vector<std::uint64_t> members;
        for (const std::uint32_t member : sets[fork.members]) members.push_back(indices[member]);
        context.team_sizes[fork.members] = static_cast<std::uint32_t>(members.size());
        context.teams[fork.members] = definitions_.team(std::move(members));
      }
    }
  }

  void write(Process& process, Thread& thread) {
    const LogHeader& header = thread.log.header;
    const Clock& clock = clocks_.at(header.clock);
    otf2::EventWriter events = archive_.open(location_id(header.rank, header.thread));
    for (const auto& [time, offset, error] : {clock.first, clock.last}) {
      if (time != 0) events.clock_offsets[static_cast<OTF2_TimeStamp>(time)] = {offset, static_cast<double>(error)};
    }
    thread.summary = convert_thread(*process.context, *thread.survey, events);
    archive_.close(events);
  }

  /// Whether all its logs reach as far as the process has counted. The first release did not count.
  [[nodiscard]] static bool is_whole(const Process& process) {
    if (process.logs.front().header.version == LogHeader::first_version)
      return std::ranges::any_of(process.threads, [](const Thread& thread) { return thread.summary.has_finalized; });
    const auto reaches = [](const Survey* log, std::uint64_t milestones) {
      return log != nullptr && log->milestones >= milestones;
    };
    return std::ranges::any_of(process.threads, [&](const Thread& thread) {
      return std::ranges::equal(process.surveys, thread.survey->milestones_by_log, reaches);
    });
  }

  void sum_up(const Process& process) {
    if (uses_mpi_ && !is_whole(process)) ++ending_.unfinished_ranks;
    for (const auto& [log, survey, has_location, own] : process.threads) {
      summary_.calls += own.calls;
      summary_.parallel_regions += own.forks;
      Nanoseconds& on_cpus = overheads_[{log.header.host, survey->cpus}];
      on_cpus += own.overhead;
      summary_.overhead = std::max({summary_.overhead, own.overhead, on_cpus / survey->cpu_count});
      summary_.facts.unknown_calls.insert(own.unknown_calls.begin(), own.unknown_calls.end());
      if (ending_.abort.empty()) ending_.abort = own.abort;
      if (own.begin == 0) continue;
      const Nanoseconds offset = clocks_.at(log.header.clock).first.offset;
      begin_ = std::min(begin_, own.begin + offset);
      if (log.header.thread != 0) continue;
      summary_.duration = std::max(summary_.duration, end_ - own.started - offset);
      definitions_.programs.insert(survey->executable);
      summary_.facts.programs.insert(survey->program);
    }
  }

  std::span<const LogFile> logs_;
  bool uses_mpi_;
  JobSummary summary_;
  JobEnding ending_;
  std::map<std::uint64_t, Clock> clocks_;
  /// By host and binding. Those of threads that share a CPU add up.
  std::map<std::pair<std::string, std::string>, Nanoseconds> overheads_;
  Nanoseconds begin_ = 0;
  Nanoseconds end_ = 0;
  std::uint32_t next_rank_ = 0;
  SymbolFiles symbols_;
  JobDefinitions definitions_;
  otf2::ArchiveWriter archive_;
};

}  // namespace

JobSummary convert_job(std::span<const LogFile> logs, const std::filesystem::path& folder, const RunFacts& facts) {
  return JobConverter(logs, folder, facts, uses_mpi(logs.front())).convert();
}

Content job_content(std::span<const LogFile> logs) {
  constexpr int enough_samples = 10;
  if (uses_mpi(logs.front())) return Content::mpi;
  int samples = 0;
  for (const LogFile& log : logs) {
    LogReader reader(log);
    for (RawRecord raw = reader.next(); raw.kind != Kind::end; raw = reader.next()) {
      if (raw.kind == Kind::fork) return Content::openmp;
      samples += raw.kind == Kind::sample || raw.kind == Kind::script_sample || raw.kind == Kind::file_sample ? 1 : 0;
    }
  }
  return samples >= enough_samples ? Content::samples : Content::nothing;
}

}  // namespace scout::recorder
