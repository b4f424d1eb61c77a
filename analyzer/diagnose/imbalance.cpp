// Looks at each group's work by rank and phase: whether the same ranks are late throughout, the load moves in spells,
// or it only scatters. That decides how the replay shares the work out.
#include <cmath>
#include <map>
#include <numeric>

#include "analyzer/diagnose/parts.hpp"
#include "insight/sums.hpp"

namespace scout {
namespace {

/// What is left of the differences between ranks without their steady part.
struct Scatter {
  void merge(const Scatter& other) {
    lead += other.lead;
    lasting += other.lasting;
    squares += other.squares;
    merge_each(by_phase, other.by_phase);
  }

  Fixed lead;     ///< the sum of the time by which ranks are above the mean
  Fixed lasting;  ///< the part of it that they still are in the next phase
  Fixed squares;  ///< in units of the run time
  std::vector<Tally> by_phase;
};

class GroupWork {
 public:
  /// `work` is by `Phases::index`.
  GroupWork(const Evidence& evidence, const Phases& phases, std::span<const Ticks> work)
      : evidence_(evidence), phases_(phases), work_(work), by_phase_(phases.count) {
    for_each_rank([&](Rank rank) {
      Ticks& total = by_rank_.emplace_back();
      for (std::size_t phase = 0; phase < phases.count; ++phase) {
        by_phase_[phase].add(work_[phases.index(rank, phase)]);
        total += work_[phases.index(rank, phase)];
      }
    });
    by_phase_ = exchange_.all_reduce(std::move(by_phase_), merge_each);
    by_rank_ = exchange_.all_reduce(std::move(by_rank_), concatenate);
    for (const Tally& phase : by_phase_) {
      means_.push_back(phase.mean());
      mean_ += phase.mean();
      loss_ += phase.largest() - phase.mean();
    }
    late_ = LateRanks(by_rank_);
  }

  /// Whether its balance could gain enough.
  [[nodiscard]] bool is_uneven() const { return loss_ > threshold::fault * evidence_.run.window(); }

  /// Without its call paths. `all_work` is that of the late ranks and of the others, in all groups.
  [[nodiscard]] Proposal propose(LateAndOthers all_work) const {
    using enum FindingKind;
    const Scatter scatter = find_scatter();
    const double steady_loss = static_cast<double>(std::ranges::max(by_rank_)) - mean_;
    const bool is_mostly_steady = steady_loss >= 0.7 * loss_;
    // Of a lead that is mere noise, 30% is still there in the next phase. In a spell, most of it is.
    if (!is_mostly_steady && scatter.lasting.value() > 0.5 * scatter.lead.value())
      return by_phases(moving_load, threshold::overhead);

    const double deviation = std::sqrt(scatter.squares.value() * evidence_.run.window() / evidence_.ranks);
    const bool is_chance = steady_loss < deviation * (2 + std::sqrt(2 * std::log(evidence_.ranks)));
    if (!late_.are_beyond_noise() || (is_chance && !is_mostly_steady)) {
      Proposal noise = by_phases(is_one_at_a_time() ? serial_chain : moving_load, threshold::inherent);
      noise.standing = Proposal::Standing::noise;
      return noise;
    }

    const bool is_all_slow = all_work.excess() / all_work.late >= 0.75 * (1 - late_.others_time / late_.time);
    if (is_all_slow && are_whole_nodes()) return as_fast_as_others();
    // A few ranks with less to do, such as a master, are a matter of design.
    const bool are_most = late_.count > evidence_.ranks * 2 / 3;
    const double least = are_most || is_one_hiccup() ? threshold::overhead : threshold::fault;
    // Where the late ranks differ from phase to phase by more than noise, totals would not even them out.
    double scattered_loss = 0;
    for (const Tally& phase : scatter.by_phase) scattered_loss += phase.largest();
    if (!is_mostly_steady && scattered_loss > mean_ / 4) return by_phases(late_ranks, least);
    Proposal steady =
        balance(late_ranks, least, [&](Rank rank, std::size_t phase) { return steady_excess(rank, phase); });
    steady.estimate = steady_loss;
    return steady;
  }

  [[nodiscard]] const LateRanks& late() const { return late_; }

 private:
  void for_each_rank(auto visit) const {
    for (const TracedProcess& process : evidence_.run.trace.processes) visit(process.rank);
  }
  [[nodiscard]] double work_of(Rank rank, std::size_t phase) const {
    return static_cast<double>(work_[phases_.index(rank, phase)]);
  }
  [[nodiscard]] double total_of(Rank rank) const { return static_cast<double>(by_rank_[rank]); }
  [[nodiscard]] double loss_in(std::size_t phase) const { return by_phase_[phase].largest() - means_[phase]; }
  /// Phases are cut finer than iterations, so many have none of this work.
  [[nodiscard]] bool is_active(std::size_t phase) const {
    return means_[phase] >= 0.1 * mean_ / static_cast<double>(phases_.count);
  }

  /// A rank's excess over the whole run, dealt out to the phases. To take only this away leaves the noise, as a fix
  /// does.
  [[nodiscard]] double steady_excess(Rank rank, std::size_t phase) const {
    return (total_of(rank) - mean_) * loss_in(phase) / loss_;
  }

  [[nodiscard]] Scatter find_scatter() const {
    Scatter scatter;
    scatter.by_phase.resize(phases_.count);
    for_each_rank([&](Rank rank) {
      std::array<double, 3> sums{};
      for (auto [phase, before] = std::pair(std::size_t{0}, 0.0); phase < phases_.count; ++phase) {
        if (!is_active(phase)) continue;
        const double rest = work_of(rank, phase) - means_[phase] - steady_excess(rank, phase);
        const double lead = std::max(rest, 0.0);
        sums = {sums[0] + lead, sums[1] + std::min(lead, std::exchange(before, lead)), sums[2] + rest * rest};
        scatter.by_phase[phase].most = std::max<Ticks>(scatter.by_phase[phase].most, std::llrint(lead));
      }
      scatter.lead += Fixed(sums[0]);
      scatter.lasting += Fixed(sums[1]);
      scatter.squares += Fixed(sums[2] / evidence_.run.window());
    });
    return exchange_.all_reduce(std::move(scatter), std::mem_fn(&Scatter::merge));
  }

  [[nodiscard]] bool is_one_at_a_time() const { return loss_ + mean_ >= 0.8 * mean_ * evidence_.ranks; }

  /// Work that recurs, and is late just once, was more likely disturbed.
  [[nodiscard]] bool is_one_hiccup() const {
    double largest = 0;
    int active = 0;
    for (std::size_t phase = 0; phase < phases_.count; ++phase) {
      largest = std::max(largest, loss_in(phase));
      active += is_active(phase) ? 1 : 0;
    }
    return active >= 8 && largest > loss_ / 2;
  }

  /// The late ranks are all those of a few nodes.
  [[nodiscard]] bool are_whole_nodes() const {
    std::map<NodeId, std::array<std::size_t, 2>> counts;  // of the others, and of the late
    for (std::size_t rank = 0; const Process& process : evidence_.run.context.definitions.system.processes)
      ++counts[process.node][late_.includes[rank++] ? 1 : 0];
    std::size_t nodes = 0;
    for (const auto& [node, count] : counts) {
      if (count[1] > 0 && (count[0] > 0 || count[1] == 1)) return false;
      nodes += count[1] > 0 ? 1U : 0U;
    }
    return nodes <= std::max<std::size_t>(1, counts.size() / 10);
  }

  [[nodiscard]] Proposal as_fast_as_others() const {
    Proposal proposal{{.fault = {FindingKind::slow_ranks}, .moves_work = true}, threshold::fault, loss_};
    for_each_rank([&](Rank rank) {
      const double share = late_.includes[rank] ? 1 - late_.others_time / total_of(rank) : 0;
      proposal.reliefs.insert(proposal.reliefs.end(), phases_.count, {static_cast<float>(share), 0});
    });
    return proposal;
  }

  [[nodiscard]] Proposal by_phases(FindingKind kind, double least) const {
    return balance(kind, least, [&](Rank rank, std::size_t phase) { return work_of(rank, phase) - means_[phase]; });
  }

  [[nodiscard]] Proposal balance(FindingKind kind, double least, auto excess_of) const {
    Proposal proposal{{.fault = {kind}, .moves_work = true}, least, loss_};
    for_each_rank([&](Rank rank) {
      const Thread& master = evidence_.run.trace.processes[rank].master();
      const Slice<std::uint32_t>& bounds = phases_.bounds[rank];
      double carried = 0;  // what a phase had no work or no time for
      for (std::size_t phase = 0; phase < phases_.count; ++phase) {
        const double work = work_of(rank, phase);
        carried += excess_of(rank, phase);
        const double excess = std::min(carried, work);
        const auto time =
            static_cast<double>(resumes_after(master, bounds[phase + 1]) - resumes_after(master, bounds[phase]));
        Relief& relief = proposal.reliefs.emplace_back();
        const bool can_scale = work > -excess / 8;  // to take on far more than it has would magnify its noise
        if (can_scale) {
          relief.of_work = static_cast<float>(work > 0 ? excess / work : 0);
        } else if (time > 0) {
          relief.of_time = static_cast<float>(excess / time);
        }
        carried -= can_scale || time > 0 ? excess : 0;
      }
    });
    return proposal;
  }

  const Evidence& evidence_;
  Exchange& exchange_ = evidence_.run.context.exchange;
  const Phases& phases_;
  std::span<const Ticks> work_;
  std::vector<Tally> by_phase_;
  std::vector<double> means_;   ///< by phase
  std::vector<Ticks> by_rank_;  ///< of all ranks
  LateRanks late_;
  double mean_ = 0;
  double loss_ = 0;  ///< if all ranks met after each phase
};

/// By group and `Phases::index`.
std::vector<Column<Ticks>> measure_work(const Evidence& evidence, const WorkGroups& groups, const Phases& phases) {
  std::vector<Column<Ticks>> tables(groups.count);
  std::vector<std::uint8_t> group_of;
  for (const TracedProcess& process : evidence.run.trace.processes) {
    const Thread& master = process.master();
    group_of.clear();
    for (const PathInfo& info : master.paths)
      group_of.push_back(info.path.valid() ? groups.of_path[info.path] : WorkGroups::none);
    const Slice<std::uint32_t>& bounds = phases.bounds[process.rank];
    for (std::size_t phase = 0; phase < phases.count; ++phase) {
      std::array<Ticks, WorkGroups::none + 1> sums{};
      master.for_each_term({bounds[phase], bounds[phase + 1]},
                           [&](LocalPath path, Ticks ticks) { sums[group_of[path]] += ticks; });
      for (std::size_t group = 0; group < groups.count; ++group)
        tables[group].push_back(std::max<Ticks>(0, sums[group]));
    }
  }
  return tables;
}

bool is_steady(const Fault& fault) {
  return fault.kind == FindingKind::late_ranks || fault.kind == FindingKind::slow_ranks;
}

/// By path, the function that it counts for. Samples show every helper, so there it is the outermost that does work
/// itself.
std::vector<PathId> working_functions(const Evidence& evidence) {
  const CallTree& tree = evidence.run.trace.paths->tree;
  std::vector<double> own(tree.size());
  for (const auto& [quantity, path, time] : evidence.of(Quantity::activity))
    own[evidence.function_at(path)] += time.sum();
  const std::vector<double> inclusive = with_callees(own, tree);
  const auto works = [&](PathId path) {
    return is_estimate(evidence.region_of(path)) && !evidence.synchronises[path] && own[path] >= 0.1 * inclusive[path];
  };
  std::vector<PathId> functions;
  for (PathId path{0}; path < tree.size(); ++path) {
    const PathId parent = tree[path].parent;
    functions.push_back(parent.valid() && works(functions[parent]) ? functions[parent] : evidence.function_at(path));
  }
  return functions;
}

/// Whether the rest of the work only seems late, as the other side of a chance excess of samples in a group.
bool is_mirror_image(const Evidence& evidence, const Fault& rest, double all_work) {
  if (!is_steady(rest) || !is_estimate(evidence.region_of(rest.place))) return false;
  const double others =
      all_work / evidence.run.context.definitions.ticks_per_second - rest.late_time - rest.others_time;
  return is_chance_of_samples(rest.late_time - rest.others_time, std::min(others, rest.late_time + rest.others_time),
                              evidence.ranks);
}

/// Gives a fault its call paths, and its ranks if they are the same throughout.
void describe_group(Fault& fault, const Evidence& evidence, const WorkGroups& groups, std::size_t group,
                    const LateRanks& late, std::span<const LateAndOthers> times) {
  const CallTree& tree = evidence.run.trace.paths->tree;
  const auto size_of = [&](PathId path) { return times[path].late + times[path].others; };
  std::vector<double> weights(tree.size());
  std::map<RegionId, LateAndOthers> by_function;
  const std::vector<PathId> working = working_functions(evidence);
  double negligible = 0;
  for (PathId path{0}; path < tree.size(); ++path) {
    if (size_of(path) == 0) continue;
    by_function[tree[working[path]].region] += times[path];
    if (groups.of_path[path] != group) continue;
    fault.paths.push_back(path);
    negligible += 0.01 * size_of(path);
    weights[path] = is_steady(fault) ? std::max(times[path].excess(), 0.0) : size_of(path);
  }
  negligible /= static_cast<double>(fault.paths.size());
  std::erase_if(fault.paths, [&](PathId path) { return size_of(path) < negligible; });
  fault.place = evidence.representative(std::move(weights));

  for (const PathId path : fault.paths) {
    fault.late_time += times[path].late / evidence.run.context.definitions.ticks_per_second;
    fault.others_time += times[path].others / evidence.run.context.definitions.ticks_per_second;
  }
  if (!is_steady(fault)) return;
  fault.ranks = rank_ranges(late.includes);
  std::vector<LateAndOthers> functions;
  functions.reserve(by_function.size());
  for (const auto& [region, function] : by_function) functions.push_back(function);
  if (fault.kind == FindingKind::late_ranks && is_uneven_decomposition(functions))
    fault.kind = FindingKind::uneven_decomposition;
}

/// The tables of work by rank and phase take less than a byte for each event, or else a few megabytes.
std::size_t most_phases(const Evidence& evidence, const WorkGroups& groups) {
  const auto entries = static_cast<double>(std::max<std::uint64_t>(1 << 19, evidence.run.overview().events / 24));
  return static_cast<std::size_t>(
      std::clamp(entries / evidence.ranks / static_cast<double>(groups.count), 1.0, 8192.0));
}

}  // namespace

Phases propose_balancing(const Evidence& evidence, Proposals& proposals) {
  const bool waits = evidence.waiting.largest() > threshold::fault * evidence.run.window();
  const bool meet_at_the_end = evidence.run.overview().last_finalize_entry.has_value();
  if (evidence.ranks < 2 || !(evidence.run.window() > 0) || (!waits && meet_at_the_end))
    return find_phases(evidence, 1);

  WorkGroups groups = group_work(evidence);
  Phases phases = find_phases(evidence, most_phases(evidence, groups));
  const std::vector<Column<Ticks>> tables = measure_work(evidence, groups, phases);
  for (auto group = static_cast<std::uint8_t>(groups.count); group-- > 0;) {
    const GroupWork work(evidence, phases, tables[group].rows());
    if (!work.is_uneven()) continue;
    const std::vector<LateAndOthers> times = compare_ranks(evidence, work.late());
    Proposal proposal = work.propose(sum_of(times));
    if (group == 0 || is_steady(proposal.fault)) {
      describe_group(proposal.fault, evidence, groups, group, work.late(), times);
      const LateAndOthers all = sum_of(times);
      const bool is_real =
          group > 0 || groups.count == 1 || !is_mirror_image(evidence, proposal.fault, all.late + all.others);
      if (is_real && proposal.is_promising(evidence.run.window())) proposals.push_back(std::move(proposal));
    } else {  // all work that is late on changing ranks makes one fault
      std::ranges::transform(tables[0], tables[group], tables[0].begin(), std::plus());
      std::ranges::replace(groups.of_path, group, std::uint8_t{0});
    }
  }
  return phases;
}

}  // namespace scout
