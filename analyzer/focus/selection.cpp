#include "analyzer/focus/selection.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analyzer/focus/common_intervals.hpp"
#include "insight/names.hpp"
#include "scout/error.hpp"

namespace scout {
namespace {

/// What all surveys together say.
struct RunSurvey {
  void merge(const RunSurvey& other) {
    if (other.records) {
      const Interval known = records.value_or(*other.records);
      records = {std::min(known.from, other.records->from), std::max(known.to, other.records->to)};
    }
    has_switch |= other.has_switch;
  }

  std::optional<Interval> records;
  bool has_switch = false;
};

/// For each process that ever switches the measurement off, on whichever thread: the times in which it is on.
std::vector<std::vector<Interval>> times_switched_on(const Context& context, const ByLocation<Survey>& surveys) {
  std::map<Rank, std::vector<Survey::Switch>> by_rank;
  for (LocationId location = surveys.first; surveys.holds(location); ++location) {
    for (const Survey::Switch& turn : surveys[location].switches) by_rank[context.rank_of(location)].push_back(turn);
  }
  std::vector<std::vector<Interval>> times;
  for (auto& [rank, switches] : by_rank) {
    std::ranges::stable_sort(switches, {}, &Survey::Switch::time);
    std::vector<Interval> on{Interval()};
    for (bool was_off = false; const auto [time, is_off] : switches) {
      if (std::exchange(was_off, is_off) != is_off) is_off ? void(on.back().to = time) : on.push_back({.from = time});
    }
    if (on.front() != Interval()) times.push_back(std::move(on));
  }
  return times;
}

/// The end of a message about a function that the run does not have.
std::string other_functions(const Definitions& definitions, const std::string& typed) {
  constexpr std::size_t most_listed = 8;
  std::vector<std::pair<std::string, std::string>> known;
  std::vector<std::string> listed;
  for (const Region& region : definitions.regions) {
    const std::string name = short_name(region.name);
    known.emplace_back(name, name);
    const bool is_function = region.region_class == RegionClass::user && region.role == "function";
    if (is_function && listed.size() < most_listed) listed.push_back(quoted_name(region.name));
  }
  std::string text = suggestion(typed, known);
  if (text.empty() && !listed.empty()) text = fmt::format(". Some that it has are {}.", fmt::join(listed, ", "));
  if (!definitions.is_from_recorder) return text;
  return (text.empty() ? "." : text) +
         " A trace of scout run has only the functions that lead to MPI calls, or that samples found.";
}

}  // namespace

Selection::Selection(const Context& context) : context_(context), run_{0, context.definitions.stated_length} {
  focus_.check();
  if (!focus_.within.empty()) {
    if (watched_.emplace(focus_.within, context.definitions.regions).names_a_region()) return;
    refuse("names no function of this run" + other_functions(context.definitions, watched_->last_name()));
  }
  if (const Interval guess = by_time(run_); guess.from < guess.to) intervals_ = {guess};
}

// Shares are of the length that the trace states, which is known before it is read; unless that proves wrong.
Interval Selection::by_time(Interval run) const {
  const auto length = [](Interval of) { return static_cast<double>(of.to) - static_cast<double>(of.from); };
  const Interval stated{0, context_.definitions.stated_length};
  if (std::abs(length({0, run.from})) + std::abs(length({stated.to, run.to})) <= length(run) / 100) run = stated;
  const auto ticks_at = [&](Moment moment) {
    constexpr double latest = 0x1p62;
    const double ticks = moment.value * (moment.is_share ? length(run) : context_.definitions.ticks_per_second);
    return (moment.is_share ? run.from : 0) + std::llround(std::min(ticks, latest));
  };
  Interval interval;
  if (focus_.from && focus_.from->value > 0) interval.from = ticks_at(*focus_.from);
  if (focus_.to && !(focus_.to->is_share && focus_.to->value == 1)) interval.to = ticks_at(*focus_.to);
  return interval;
}

void Selection::settle(ByLocation<Survey> surveys) {
  Exchange& exchange = context_.exchange;
  std::vector<std::vector<Interval>> switched_on = times_switched_on(context_, surveys);
  RunSurvey all{{}, !switched_on.empty()};
  std::vector<std::vector<Interval>> visits;
  for (Survey& survey : surveys) {
    all.merge({survey.records});
    if (!survey.visits.empty()) visits.push_back(std::move(survey.visits));
  }
  all = exchange.all_reduce(all, std::mem_fn(&RunSurvey::merge));
  run_ = all.records.value_or(Interval{0, 0});
  has_switch_ = all.has_switch;

  const auto is_empty = [&](const Intervals& intervals) { return intersection_of(intervals, {run_}).empty(); };
  const Interval time = by_time(run_);
  intervals_ = {time};
  if (time != Interval() && is_empty(intervals_)) {
    refuse(fmt::format("{}. The run lasts {}",
                       time.from < time.to ? "lies outside the run" : "does not end after it begins", span_of(run_)));
  }
  if (watched_) {
    const Intervals within = common_intervals(exchange, std::move(visits));
    if (within.empty()) refuse("is empty: the run spends no time there");
    intervals_ = intersection_of(intervals_, within);
    if (is_empty(intervals_))
      refuse("is empty: the function runs at other times, " + span_of({within.front().from, within.back().to}));
  }
  if (!has_switch_ || focus_.ignores_switch || context_.options.classic) return;
  Intervals switched = intersection_of(intervals_, common_intervals(exchange, std::move(switched_on)));
  if (is_empty(switched)) {
    if (focus_.options().empty()) return;  // the whole run is better than nothing
    refuse("is empty: the program has switched the measurement off there. Add --ignore-switch to see it all the same");
  }
  intervals_ = std::move(switched);
  is_switched_ = true;
}

void Selection::describe(const Overview& overview, Summary& summary) const {
  const Definitions& definitions = context_.definitions;
  summary.begin = definitions.seconds(run_.from);
  summary.end = definitions.seconds(run_.to);
  summary.focus = {focus_.from, focus_.to, printable(focus_.within), has_switch_ && !is_switched_};
  const Intervals part = intersection_of(intervals_, {run_});
  if (part.empty() || (focus_.options().empty() && !is_switched_)) return;
  Ticks length = 0;
  for (const auto [from, to] : part) length += to - from;
  summary.part = {definitions.seconds(part.front().from),
                  definitions.seconds(part.back().to),
                  definitions.seconds(length),
                  part.size(),
                  is_switched_,
                  overview.left_in_mpi > 0};
}

void Selection::refuse(const std::string& reason) const {
  throw Error(fmt::format("the focus {} {}", focus_.options(), reason), ExitStatus::usage);
}

std::string Selection::span_of(Interval interval) const {
  const auto text = [&](Ticks time) { return format_seconds(context_.definitions.seconds(time)); };
  return fmt::format("from {} to {}", text(interval.from), text(interval.to));
}

}  // namespace scout
