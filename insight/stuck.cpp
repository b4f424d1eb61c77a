#include "insight/stuck.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "insight/wait_graph.hpp"

namespace scout {
namespace stuck {
namespace {

std::vector<RankRange> ranges_of(std::vector<Rank> ranks) {
  std::ranges::sort(ranks, std::less());
  std::vector<RankRange> ranges;
  for (const Rank rank : ranks) {
    if (ranges.empty() || ranges.back().last + 1 < rank) ranges.push_back({rank, rank});
    ranges.back().last = rank;
  }
  return ranges;
}

/// The path itself, or its nearest caller that has a line. Not valid if none has.
PathId nearest_with_source(const Dimensions& dimensions, PathId path) {
  while (path.valid() && dimensions.region_of(path).first_line == 0) path = dimensions.tree[path].parent;
  return path;
}

std::string sentence(const std::vector<std::string>& clauses) {
  std::string text = fmt::format("{}.", fmt::join(clauses, "; "));
  text[0] = static_cast<char>(std::toupper(text[0]));
  return text;
}

bool is(const Link& link, Operation::Kind kind) { return link.operation != nullptr && link.operation->kind == kind; }
bool receives(const Link& link) { return is(link, Operation::Kind::receive) || is(link, Operation::Kind::probe); }

/// Puts a blockage in words. Their number does not grow with that of the ranks.
class Explanation {
 public:
  Explanation(const RunEnd& run, const Dimensions& dimensions, Blockage blockage)
      : run_(run), dimensions_(dimensions), blockage_(std::move(blockage)) {}

  Standstill write() && {
    if (blockage_.blocked.empty()) {
      write_sleep();
      return std::move(result_);
    }
    if (is_guess()) {
      links_.clear();
      std::vector<Rank>& blocked = blockage_.blocked;
      blocked.insert(blocked.end(), blockage_.absent.begin(), blockage_.absent.end());
      std::ranges::sort(blocked, std::less());
    }
    links_.empty() ? write_endless_calls() : blockage_.absent.empty() ? write_cycle() : write_absence();
    write_near_miss();
    write_extent();
    return std::move(result_);
  }

 private:
  using State = LastState::Kind;
  static constexpr std::size_t most_clauses = 4;

  /// Ranks in MPI calls block each other, but which blocks which is not known.
  [[nodiscard]] bool is_guess() const {
    const auto is_unknown = [](const Link& link) { return link.operation != nullptr && !link.operation->comm.valid(); };
    const auto is_in_call = [&](Rank rank) { return run_.ranks[rank].kind == State::in_call; };
    return std::ranges::any_of(links_, is_unknown) && std::ranges::all_of(blockage_.absent, is_in_call);
  }

  [[nodiscard]] std::string name(const std::vector<Rank>& ranks) const {
    const std::vector<RankRange> ranges = ranges_of(ranks);
    return ranges.size() == 1 ? format_ranks(ranges) : format_ranks(dimensions_, {PathId(), ranges});
  }
  [[nodiscard]] const Region& region_of(Rank rank) const { return dimensions_.region_of(run_.ranks[rank].path); }

  /// Such as "`MPI_Recv` in `exchange` (solver.c:41)".
  [[nodiscard]] std::string place_of(Rank rank) const {
    const PathId path = run_.ranks[rank].path;
    const Region& region = region_of(rank);
    std::string text = region.role == "code" ? "the " + region.name : quoted_name(region.name);
    const PathId caller = dimensions_.tree[path].parent;
    const PathId function = region.first_line == 0 && caller.valid() ? caller : path;
    if (function != path) text += " in " + quoted_name(dimensions_.region_of(function).name);
    const std::string source = short_source(dimensions_.region_of(function));
    return source.empty() ? text : fmt::format("{} ({})", text, source);
  }

  [[nodiscard]] std::string need_of(const Link& link, const std::string& awaited) const {
    if (link.operation == nullptr) return "for " + awaited;
    const auto [kind, is_awaited, comm, peer, tag, started_by] = *link.operation;
    if (kind == Operation::Kind::collective) {
      const std::string root = peer.valid() ? fmt::format(", with root {},", peer.index()) : "";
      if (!started_by.valid()) return fmt::format("{} for {}", root, awaited);
      return fmt::format("for {} to join its {}", awaited, quoted_name(dimensions_.regions[started_by].name));
    }
    const std::string with_tag = tag == any_tag ? "" : fmt::format(", tag {}", tag);
    if (kind == Operation::Kind::send) return fmt::format("for {} to receive{}", awaited, with_tag);
    if (peer.valid()) return fmt::format("for a message from {}{}", awaited, with_tag);
    return fmt::format("for a message{}{}", comm.valid() ? " from any rank" : "", with_tag);
  }

  [[nodiscard]] std::string clause(const Link& link, const std::string& awaited, bool repeats_place = false) const {
    std::string need = need_of(link, awaited);
    if (need.starts_with("for")) need.insert(0, " ");
    const char* verb = run_.ranks[link.rank].kind == State::polling ? "poll" : "wait";
    return fmt::format("{} {}{} {}{}", name(link.company), verb, link.company.size() == 1 ? "s" : "",
                       repeats_place ? "there" : "in " + place_of(link.rank), need);
  }

  /// A clause for each of the largest groups of ranks that are in one place.
  [[nodiscard]] std::vector<std::string> whereabouts(const std::vector<Rank>& ranks) const {
    std::map<std::tuple<std::uint32_t, State, bool>, std::vector<Rank>> by_place;
    for (const Rank rank : ranks)
      by_place[{run_.ranks[rank].path, run_.ranks[rank].kind, is_silent(rank)}].push_back(rank);
    std::vector<std::vector<Rank>> groups;
    groups.reserve(by_place.size());
    for (auto& [place, group] : by_place) groups.push_back(std::move(group));
    std::ranges::sort(groups, {}, [](const auto& group) { return std::pair(-std::ssize(group), group[0].index()); });
    std::vector<std::string> clauses;
    std::size_t rest = ranks.size();
    for (const std::vector<Rank>& group : std::span(groups).first(std::min(groups.size(), most_clauses - 1))) {
      clauses.push_back(name(group) + ' ' + doing(group.front(), group.size() == 1));
      rest -= group.size();
    }
    if (rest > 0) clauses.push_back(fmt::format("{} elsewhere", format_count(rest, "other rank")));
    return clauses;
  }

  /// It did not run for most of its last state.
  [[nodiscard]] bool is_silent(Rank rank) const {
    const LastState& state = run_.ranks[rank];
    return state.kind < State::aborting && run_.end - state.last_seen > (run_.end - state.since) / 2;
  }

  [[nodiscard]] std::string doing(Rank rank, bool is_alone) const {
    const LastState& state = run_.ranks[rank];
    const char* are = is_alone ? "is" : "are";
    const char* have = is_alone ? "has" : "have";
    if (is_silent(rank)) {
      return fmt::format("{} dead or asleep, and last ran {} before the end, in {}", are,
                         format_seconds(run_.end - state.last_seen), place_of(rank));
    }
    switch (state.kind) {
      case State::finished: return fmt::format("{} already left {}", have, place_of(rank));
      case State::finalizing: return fmt::format("{} already in {}", are, place_of(rank));
      case State::aborting: return fmt::format("called {} instead", place_of(rank));
      case State::computing:
        return fmt::format("{} been computing for {}, in {}", have, format_seconds(run_.end - state.since),
                           place_of(rank));
      default: return fmt::format("{} in {}", are, place_of(rank));
    }
  }

  void blame(const std::vector<Rank>& ranks) {
    result_.path = run_.ranks[ranks.front()].path;
    result_.ranks = ranges_of(ranks);
  }

  void write_cycle() {
    // The rank that is most on its own is the likeliest to be wrong.
    const auto order = [](const Link& link) { return std::pair(link.company.size(), link.rank.index()); };
    std::rotate(links_.begin(), std::ranges::min_element(links_, {}, order), links_.end());
    std::vector<Rank> ranks;
    for (const Link& link : links_) ranks.push_back(link.rank);
    blame(ranks);
    result_.title = fmt::format("Deadlock: {} {}", name(ranks),
                                ranks.size() == 1   ? "waits for itself"
                                : ranks.size() == 2 ? "wait for each other"
                                                    : "wait for each other in a cycle");
    std::vector<std::string> clauses;
    PathId last_path;
    for (std::size_t i = 0; i < links_.size(); ++i) {
      if (links_.size() <= most_clauses || i < 2 || i + 1 == links_.size()) {
        const PathId path = run_.ranks[links_[i].rank].path;
        clauses.push_back(clause(links_[i], name({links_[i].awaited}), std::exchange(last_path, path) == path));
      } else if (i == 2) {
        clauses.push_back("the cycle goes on through " + format_count(links_.size() - 3, "rank"));
      }
    }
    result_.detail = sentence(clauses);
    result_.advice = advice_on_cycle();
  }

  std::string advice_on_cycle() {
    const auto all = [&](auto has) { return std::ranges::all_of(links_, has); };
    if (all([](const Link& link) { return is(link, Operation::Kind::collective); })) {
      if (all([&](const Link& link) { return link.operation->comm == links_[0].operation->comm; }))
        return same_collectives;
      result_.detail += " These calls are on different communicators.";
      return "Make the collective calls of communicators that overlap in the same order on all ranks.";
    }
    if (all([&](const Link& link) { return is(link, Operation::Kind::send) && !link.operation->started_by.valid(); })) {
      return "Use MPI_Sendrecv, or non-blocking calls. A send may block until its receive is posted, as large ones do.";
    }
    if (all(receives)) return "Send before waiting on one of these ranks, or use MPI_Sendrecv or non-blocking calls.";
    return "Change the order of the calls on one of these ranks, or make one of them non-blocking.";
  }

  void write_absence() {
    const Link& link = links_.front();
    const std::vector<Rank>& absent = blockage_.absent;
    blame(absent);
    const bool is_message = receives(link) || is(link, Operation::Kind::send);
    std::string omission = "never came";
    if (is_message && absent.size() == 1) {
      omission = receives(link) ? fmt::format("never sent the message that {} waits for", name({link.rank}))
                                : "never received the message of " + name({link.rank});
    } else if (link.was_passed) {
      omission = fmt::format("went past the {} of {}", quoted_name(region_of(link.rank).name), name(link.company));
    } else if (!is_message) {
      const bool is_started = link.operation != nullptr && link.operation->started_by.valid();
      omission +=
          " to " +
          quoted_name((is_started ? dimensions_.regions[link.operation->started_by] : region_of(link.rank)).name);
    }
    result_.title = fmt::format("The run hung: {} {}", name(absent), omission);
    const std::string awaited = name({link.awaited}) + (absent.size() > 1 && !is_message ? ", among others" : "");
    result_.detail = sentence(whereabouts(absent)) + ' ' + sentence({clause(link, awaited)});
    result_.advice = link.was_passed ? same_collectives : advice_on_absence(absent.front());
  }

  [[nodiscard]] std::string advice_on_absence(Rank rank) const {
    if (is_silent(rank)) return "Find out whether it died, or what it is blocked on: a lock, a file or its input.";
    switch (run_.ranks[rank].kind) {
      case State::computing:
        return "Look for an endless loop there. If that work is only slow, give the run more time.";
      case State::aborting: return "Find out what kept it so long before it gave up.";
      case State::finalizing:
      case State::finished: return "Look for a branch or a loop bound by which it skips the matching call.";
      default: return "Find out with a debugger why that call does not return.";
    }
  }

  void write_endless_calls() {
    blame(blockage_.blocked);
    result_.title =
        run_.is_timed ? fmt::format("The run hung: {} never returned from MPI", name(blockage_.blocked))
                      : fmt::format("The trace ends with {} in MPI calls that never returned", name(blockage_.blocked));
    result_.detail = sentence(whereabouts(blockage_.blocked)) + " The trace does not tell whom they wait for.";
    result_.advice =
        run_.is_timed ? "Check that the arguments of these calls fit together, and the order of any locks and epochs."
                      : "Record the program with `scout run`, which keeps what each call waits for.";
  }

  void write_sleep() {
    blame(blockage_.absent);
    result_.title = fmt::format("The run hung: {} stopped outside MPI", name(blockage_.absent));
    result_.detail = sentence(whereabouts(blockage_.absent));
    result_.advice = "Find out with a debugger what the program is blocked on: a lock, a file or its input.";
  }

  /// A message from the awaited sender that differs only in its tag, or only in its communicator.
  void write_near_miss() {
    for (const Link& link : links_) {
      if (!receives(link)) continue;
      const Rank receiver = link.rank;
      const Rank sender = link.awaited;
      const Operation* receive = link.operation;
      for (auto next = run_.backlogs.lower_bound({receiver, sender, 0, 0}); next != run_.backlogs.end(); ++next) {
        const auto [to, from, comm, tag] = next->first;
        if (to != receiver || from != sender) break;
        const bool has_tag = receive->tag == any_tag || receive->tag == tag;
        if (has_tag == (comm == receive->comm)) continue;
        result_.detail += fmt::format(" A message from {} to {} is pending, but {}.", name({sender}), name({receiver}),
                                      has_tag ? "on another communicator" : fmt::format("with tag {}", tag));
        result_.advice[0] = static_cast<char>(std::tolower(result_.advice[0]));
        result_.advice =
            fmt::format("If that is the awaited message, give its send and its receive the same {}. If not, {}",
                        has_tag ? "communicator" : "tag", result_.advice);
        return;
      }
    }
  }

  void write_extent() {
    std::set<std::uint32_t> named;
    for (const Link& link : links_) named.insert(link.company.begin(), link.company.end());
    if (const std::size_t behind = blockage_.blocked.size() - named.size(); behind > 0 && !links_.empty())
      result_.detail += fmt::format(" This holds up {}.", format_count(behind, "other rank"));
    if (!run_.is_timed) result_.detail += " The trace does not tell how long the calls lasted.";
  }

  static constexpr const char* same_collectives =
      "Have all members of a communicator make the same collective calls, in the same order, with the same root.";

  const RunEnd& run_;
  const Dimensions& dimensions_;
  Blockage blockage_;
  std::vector<Link>& links_ = blockage_.links;
  Standstill result_;
};

}  // namespace
}  // namespace stuck

CutShort explain_end(stuck::RunEnd run, const Definitions& definitions, const Dimensions& dimensions) {
  using enum stuck::LastState::Kind;
  CutShort cut_short;
  std::map<std::uint32_t, double> unfinished;
  for (const stuck::LastState& state : run.ranks) {
    if (run.is_timed && (state.kind == in_call || state.kind == polling || state.kind == finalizing))
      unfinished[state.path] += std::max(run.end - state.since, 0.0);
  }
  for (const auto& [path, seconds] : unfinished) cut_short.unfinished.push_back({PathId{path}, seconds});
  if (std::optional<stuck::Blockage> blockage = stuck::WaitGraph(run, definitions, dimensions).find_blockage())
    cut_short.standstill = stuck::Explanation(run, dimensions, std::move(*blockage)).write();
  return cut_short;
}

std::optional<Finding> stuck_finding(const Accounting& run) {
  if (!run.summary.cut_short.standstill) return std::nullopt;
  const Standstill& standstill = *run.summary.cut_short.standstill;
  Finding finding;
  finding.kind = FindingKind::stuck;
  finding.title = standstill.title;
  finding.detail = standstill.detail;
  finding.advice = standstill.advice;
  finding.paths = {standstill.path};
  finding.cause = {standstill.path, standstill.ranks};
  if (const PathId place = stuck::nearest_with_source(run.dimensions, standstill.path); place.valid()) {
    const Region& region = run.dimensions.region_of(place);
    finding.source = fmt::format("{}:{}", region.file, region.first_line);
  }
  for (const CutShort::Calls& calls : run.summary.cut_short.unfinished) finding.seconds += calls.seconds;
  finding.share = run.allocation > 0 ? finding.seconds / run.allocation : 0;
  return finding;
}

bool is_about_the_end(const Finding& finding, const Accounting& run) {
  const CutShort& cut_short = run.summary.cut_short;
  double unfinished = 0;
  for (const auto [path, seconds] : cut_short.unfinished) {
    if (path == finding.cause.path || std::ranges::count(finding.paths, path) > 0) unfinished += seconds;
  }
  if (unfinished > 0) return unfinished > finding.seconds / 2;
  const PathId cause = finding.cause.path;
  if (!cut_short.standstill || !cause.valid()) return false;
  const PathId place = cut_short.standstill->path;
  return cause == place || (run.purposes[cause].time == "blocked" && run.dimensions.tree[cause].parent == place);
}

void name_endless_function(Finding& finding, const Dimensions& dimensions, const Samples& samples) {
  constexpr double least_samples = 25;
  constexpr double nearly_all = 0.8;  // a sample in libc has no callers
  if (finding.kind != FindingKind::stuck) return;
  const std::string& gap = dimensions.region_of(finding.cause.path).name;
  const Rank rank = finding.cause.ranks.front().first;
  std::vector<double> below(samples.paths.size());
  double total = 0;
  for (const Samples::Count& count : samples.counts) {
    if (count.rank != rank || samples.paths[count.gap].name != gap) continue;
    below[count.function] += static_cast<double>(count.samples);
    total += static_cast<double>(count.samples);
  }
  if (total < least_samples) return;
  // Callees come after their callers, so the first from the end is the innermost.
  for (std::size_t id = below.size(); id-- > 0;) {
    if (const PathId caller = samples.paths[id].parent; caller.valid()) below[caller] += below[id];
    if (below[id] < nearly_all * total) continue;
    SampledFunction& function =
        finding.sampled.emplace_back(SampledFunction{{}, samples.paths[id].source, below[id] / total});
    for (PathId path{id}; path.valid(); path = samples.paths[path].parent)
      function.call_path.insert(function.call_path.begin(), samples.paths[path].name);
    finding.source = function.source;
    finding.detail =
        fmt::format("{} holds {} of the last samples of rank {}. {}", quoted_name(function.call_path.back()),
                    format_percent(function.share), rank.index(), finding.detail);
    return;
  }
}

}  // namespace scout
