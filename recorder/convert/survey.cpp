#include "survey.hpp"

#include <fmt/core.h>

#include <bit>
#include <numeric>

#include "names.hpp"

namespace scout::recorder {
namespace {

std::string cpu_list(const std::vector<unsigned char>& mask) {
  const auto has = [&](std::size_t cpu) { return cpu / 8 < mask.size() && (mask[cpu / 8] >> cpu % 8 & 1) != 0; };
  std::string list;
  for (std::size_t cpu = 0; cpu < 8 * mask.size(); ++cpu) {
    if (!has(cpu)) continue;
    const std::size_t first = cpu;
    while (has(cpu + 1)) ++cpu;
    list += fmt::format("{}{}", list.empty() ? "" : ",", first) + (cpu > first ? fmt::format("-{}", cpu) : "");
  }
  return list;
}

class Surveyor {
 public:
  Surveyor(Survey& survey, SymbolFiles& symbols) : survey_(survey), addresses_(survey.paths, symbols) {}

  void read_all() {
    LogReader reader(survey_.log);
    for (RawRecord raw = reader.next(); raw.kind != Kind::end; raw = reader.next()) read(raw);
    place_samples();
    survey_.executable = addresses_.program();
    survey_.program = command_.empty() ? survey_.executable
                                       : program_name({command_.data(), command_.size()}, addresses_.executable());
  }

 private:
  void read(const RawRecord& raw) {
    switch (raw.kind) {
      case Kind::module:
        return addresses_.define(raw.as<record::Module>(), raw.text<record::Module>(), raw.text<record::Module>(1));
      case Kind::script_function:
        return addresses_.define(raw.as<record::ScriptFunction>(), raw.text<record::ScriptFunction>(),
                                 raw.text<record::ScriptFunction>(1));
      case Kind::site: return add_site(raw);
      case Kind::sample: return unplaced_.push_back(raw);
      case Kind::script_sample: return add_script_sample(raw);
      case Kind::enter: return place_samples();
      case Kind::leave: ++survey_.milestones; return;
      case Kind::file_name: return name_file(raw.text<record::FileName>());
      case Kind::routine_call: return add_routine(raw);
      case Kind::fork: return add_fork(raw.as<record::Fork>());
      case Kind::team_begin: return begin_team(raw.as<record::TeamBegin>().team);
      case Kind::join: return join(raw.as<record::Join>().time);
      case Kind::task_begin: return survey_.tasks.push_back(addresses_.task(raw.as<record::TaskBegin>().function));
      case Kind::binding: return bind(raw.tail<record::Binding, unsigned char>(), raw.as<record::Binding>());
      case Kind::command: command_ = raw.tail<record::Command, char>(); return;
      case Kind::process_end: survey_.milestones_by_log = raw.tail<record::ProcessEnd, std::uint64_t>(); return;
      default: return;
    }
  }

  void bind(const std::vector<unsigned char>& mask, record::Binding binding) {
    survey_.cpus = fmt::format("{} of {}", cpu_list(mask), std::uint32_t{binding.cpus_of_node});
    survey_.cpu_count = std::max(1, std::transform_reduce(mask.begin(), mask.end(), 0, std::plus(),
                                                          [](unsigned char byte) { return std::popcount(byte); }));
  }

  void add_site(const RawRecord& raw) {
    const auto site = raw.as<record::Site>();
    const PathId path = addresses_.site(site, raw.tail<record::Site, Address>());
    if (site.function == as_function(Construct::parallel))
      survey_.parallel_regions[static_cast<std::uint32_t>(survey_.sites.size())] = survey_.paths.region(path);
    survey_.sites.push_back({path, site.function});
    survey_.calls_mpi |= !is_construct(site.function);
  }

  // The library of a sample may be defined only at the next call.
  void place_samples() {
    for (const RawRecord& raw : unplaced_) {
      survey_.samples.push_back(addresses_.sample(raw.tail<record::Sample, Address>()));
      survey_.sampled_time += raw.as<record::Sample>().periods * sampling_period;
    }
    unplaced_.clear();
  }

  void add_script_sample(const RawRecord& raw) {
    place_samples();
    const auto [periods, line] = raw.as<record::ScriptSample>();
    const std::vector<Address> functions = raw.tail<record::ScriptSample, Address>();
    survey_.samples.push_back({addresses_.script(functions, line), functions.empty(), true});
    survey_.sampled_time += periods * sampling_period;
    for (const std::size_t routine : std::exchange(without_callers_, {})) {
      Place& place = survey_.routines[routine].place;
      place = {survey_.paths.graft(addresses_.script(functions), place.path), functions.empty()};
    }
  }

  void name_file(std::string_view path) {
    constexpr std::size_t most_names = 256;  // temporary files would fill the call tree
    const std::string pattern = regions::file_pattern(path);
    const bool has_room = survey_.files.size() < most_names || survey_.files.contains(pattern);
    file_ = *survey_.files.insert(has_room ? pattern : "*").first;
  }

  void add_routine(const RawRecord& raw) {
    const Routine routine = raw.as<record::Routine>().routine;
    const std::vector<Address> callers = raw.tail<record::Routine, Address>();
    if (callers.empty()) without_callers_.push_back(survey_.routines.size());
    Place place = addresses_.callers(callers);
    place.path = survey_.paths.child(place.path, regions::of_routine(routine, file_));
    survey_.routines.push_back({place, routine, file_});
  }

  void add_fork(const record::Fork& fork) {
    if (!survey_.parallel_regions.contains(std::uint32_t{fork.site})) throw Error("a fork is out of place");
    open_forks_.push_back(survey_.forks.size());
    survey_.forks.push_back({.site = fork.site, .time = fork.time});
  }

  void begin_team(Team team) {
    place_samples();
    survey_.teams.push_back(team);
    survey_.is_worker |= team.master != survey_.log.header.thread;
    addresses_.is_in_team = true;
    ++survey_.milestones;
  }

  void join(Nanoseconds time) {
    if (open_forks_.empty()) throw Error("a join is out of place");
    place_samples();
    survey_.forks[open_forks_.back()].join = time;
    open_forks_.pop_back();
    addresses_.is_in_team = survey_.is_worker || !open_forks_.empty();
  }

  Survey& survey_;
  AddressSpace addresses_;
  std::vector<RawRecord> unplaced_;
  std::vector<std::size_t> without_callers_;
  std::vector<std::size_t> open_forks_;
  std::string_view file_;
  std::vector<char> command_;
};

}  // namespace

Survey::Survey(const LogFile& file, SymbolFiles& symbols) : log(file) { Surveyor(*this, symbols).read_all(); }

Survey::Fork* fork_of(Surveys logs, Team team) {
  Survey* master = team.master < logs.size() ? logs[team.master] : nullptr;
  return master != nullptr && team.fork - 1 < master->forks.size() ? &master->forks[team.fork - 1] : nullptr;
}

std::vector<std::vector<std::uint32_t>> form_teams(Surveys logs) {
  std::vector<std::vector<std::uint32_t>> sets(1);
  for (std::uint32_t thread = 0; thread < logs.size(); ++thread) {
    if (logs[thread] == nullptr) continue;
    std::vector<std::uint32_t> with_thread(sets.size());
    for (const Team team : logs[thread]->teams) {
      Survey::Fork* fork = fork_of(logs, team);
      if (fork == nullptr || fork->members >= with_thread.size()) continue;
      if (with_thread[fork->members] == 0) {
        with_thread[fork->members] = static_cast<std::uint32_t>(sets.size());
        std::vector<std::uint32_t> members = sets[fork->members];
        sets.emplace_back(std::move(members)).push_back(thread);
      }
      fork->members = with_thread[fork->members];
    }
  }
  return sets;
}

}  // namespace scout::recorder
