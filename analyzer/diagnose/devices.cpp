// The remedies for accelerators, one for each factor of their efficiency: to keep them fed, to overlap their copies, to
// even out their kernels, and to fuse those that are small.
#include <map>

#include "analyzer/diagnose/parts.hpp"
#include "insight/devices.hpp"
#include "insight/sums.hpp"
#include "model/sparse_sums.hpp"

namespace scout {
namespace {

class DeviceProposer {
  using Kind = DeviceAmount::Kind;

 public:
  DeviceProposer(const Evidence& evidence, Proposals& proposals) : evidence_(evidence), proposals_(proposals) {
    for (const TracedProcess& process : run_.trace.processes) {
      const Offload& offload = run_.waits.offloads[process.rank];
      on_host_.add(offload.on_host);
      blocking_calls_ += offload.awaited.size();
      for (const DeviceAmount& amount : offload.amounts) {
        if (amount.kind != Kind::kernel) at(amount.kind, amount.path).add(amount.ticks);
      }
    }
    for_each_device([&](const DeviceUse& use, const SparseSums<Ticks>& kernels) {
      computing_.add(use.computing);
      busy_.add(use.busy);
      streams_.push_back(use.stream);
      kernels.for_each([&](std::uint32_t path, Ticks ticks) { at(Kind::kernel, PathId{path}).add(ticks); });
    });
    tallies_ = exchange_.all_reduce(std::move(tallies_), merge_each);
    streams_ = exchange_.all_reduce(std::move(streams_), concatenate);
    blocking_calls_ = exchange_.all_reduce(blocking_calls_, add_up);
    for (Tally* tally : {&on_host_, &computing_, &busy_})
      *tally = exchange_.all_reduce(*tally, std::mem_fn(&Tally::merge));
  }

  [[nodiscard]] DeviceTimes times() const {
    if (computing_.count == 0) return {};
    return {computing_.count,         seconds(computing_.mean()), seconds(computing_.largest()),
            seconds(busy_.largest()), seconds(on_host_.mean()),   seconds(on_host_.largest())};
  }

  /// Serial code matters as far as the devices idle. And if the trace does not show how threads wait for devices, their
  /// work may be that waiting, which others cannot share.
  void drop_others() {
    std::erase_if(proposals_, [&](const Proposal& other) {
      return other.fault.kind == FindingKind::serial_code ||
             (other.fault.kind == FindingKind::late_threads && blocking_calls_ == 0);
    });
  }

  /// The pieces of the host's code that leave the devices idle for longest. A piece is a function that neither drives
  /// them nor calls MPI, with all that it calls.
  void for_host_work() {
    constexpr std::size_t most_pieces = 3;
    const std::vector<RegionId> pieces = find_pieces();
    std::map<RegionId, double> by_piece;
    const auto is_work = [&](PathId path) {
      const Category category = evidence_.purposes[path].category;
      const double activity = evidence_.at(Quantity::activity, path).sum();
      // What a call takes because kernels are small has a remedy of its own.
      return !is_mpi(category) && category != Category::measurement && activity > 2 * at(Kind::fusable, path).sum();
    };
    for (PathId path{0}; path < tree_.size(); ++path) {
      const double idle = at(Kind::idle, path).largest();
      if (idle > 0 && is_work(path))
        by_piece[pieces[path]] += std::min(idle, evidence_.at(Quantity::activity, path).largest());
    }
    std::vector<std::pair<RegionId, double>> largest(by_piece.begin(), by_piece.end());
    keep_largest(largest, most_pieces, [](const auto& piece) { return piece.second; });
    for (const auto& [piece, estimate] : largest) {
      Proposal proposal = gather(FindingKind::idle_devices, threshold::overhead, Kind::idle,
                                 [&, piece = piece](PathId path) { return pieces[path] == piece && is_work(path); });
      proposal.estimate = estimate;
      std::vector<double> weights(tree_.size());
      double idle = 0;
      double activity = 0;
      for (const PathId path : proposal.fault.paths) {
        idle += weights[path] = at(Kind::idle, path).sum();
        activity += evidence_.at(Quantity::activity, path).sum();
      }
      const PathId innermost = evidence_.representative(std::move(weights));
      if (pieces[innermost] == piece) proposal.fault.place = innermost;
      // If the trace does not show how hosts wait for their devices, that may be in this very work.
      if (blocking_calls_ == 0) proposal.of_devices.share = static_cast<float>(std::min(1.0, idle / activity));
      add(std::move(proposal), Kind::idle);
    }
  }

  void for_turns() {
    Proposal proposal = gather(FindingKind::idle_devices, threshold::overhead, Kind::in_turn, is_any);
    proposal.of_devices.cure = DeviceRemedy::Cure::no_turns;
    proposal.fault.late_time = seconds(proposal.estimate);
    add(std::move(proposal), Kind::in_turn);
  }

  /// This is for waiting in MPI that no other remedy explains.
  void for_mpi_waits() {
    Proposal proposal = gather(FindingKind::idle_devices, threshold::variation, Kind::idle, [&](PathId path) {
      return evidence_.purposes[path].category == Category::mpi &&
             at(Kind::idle, path).sum() > 2 * evidence_.at(Quantity::activity, path).sum();
    });
    proposal.of_devices.cure = DeviceRemedy::Cure::no_waiting;
    proposal.standing = Proposal::Standing::last;
    proposal.estimate = std::min(proposal.estimate, run_.window() - busy_.largest());
    add(std::move(proposal), Kind::idle);
  }

  void for_transfers() {
    Proposal proposal = gather(FindingKind::device_transfers, threshold::overhead, Kind::copying, is_any);
    proposal.fault.late_time = seconds(busy_.mean() - computing_.mean());
    proposal.fault.others_time = seconds(computing_.mean());
    const bool overlaps = can_overlap_copies(proposal.fault.late_time, proposal.fault.others_time);
    set_reliefs(proposal, [&](const DeviceUse& use, const SparseSums<Ticks>&) {
      const Ticks copying = use.busy - use.computing;
      const bool is_limited = overlaps && copying > use.computing;
      return Relief{is_limited ? static_cast<float>(use.computing) / static_cast<float>(copying) : 1, 0};
    });
    add(std::move(proposal), Kind::copying);
  }

  void for_small_kernels() {
    Proposal proposal = gather(FindingKind::small_kernels, threshold::overhead, Kind::launching, is_any);
    proposal.estimate *= 2;  // a device also takes time to start each
    add(std::move(proposal), Kind::launching);
  }

  /// Starts from the kernel in which some device is furthest above the mean, and takes all that are late there too.
  void for_uneven_kernels() {
    const auto devices = static_cast<double>(computing_.count);
    const auto lead = [&](PathId path) {
      return at(Kind::kernel, path).largest() - at(Kind::kernel, path).sum() / devices;
    };
    PathId worst{0};
    for (PathId path{0}; path < tree_.size(); ++path) worst = lead(path) > lead(worst) ? path : worst;
    const std::vector<Ticks> times = by_device([&](const SparseSums<Ticks>& kernels) { return kernels[worst]; });
    const LateRanks late(times);
    if (!late.are_beyond_noise()) return;

    Proposal proposal{{{FindingKind::uneven_devices, worst}}, threshold::fault};
    Fault& fault = proposal.fault;
    const std::vector<Tally> of_late = kernels_of(late);
    double all = 0;
    for (PathId path{0}; path < tree_.size(); ++path) {
      const double sum = at(Kind::kernel, path).sum();
      const LateAndOthers time{of_late[path].sum() / late.count, (sum - of_late[path].sum()) / (devices - late.count)};
      // Where devices have different roles, the work of the others is in kernels that the late ones never run.
      if (time.late <= 1.05 * time.others && (time.late > 0 || sum == 0)) continue;
      fault.paths.push_back(path);
      fault.late_time += seconds(time.late);
      fault.others_time += seconds(time.others);
      all += sum;
    }
    const auto time_in = [&](const SparseSums<Ticks>& kernels) {
      Ticks time = 0;
      for (const PathId path : fault.paths) time += kernels[path];
      return time;
    };
    proposal.estimate = static_cast<double>(std::ranges::max(by_device(time_in))) - all / devices;
    set_reliefs(proposal, [&](const DeviceUse& use, const SparseSums<Ticks>& kernels) {
      const auto work = static_cast<double>(time_in(kernels));
      const double excess = work - all / devices;
      if (work > -excess / 8) return Relief{static_cast<float>(excess / work), 0};
      return Relief{0, use.computing > 0 ? static_cast<float>(excess / static_cast<double>(use.computing)) : 0};
    });
    std::vector<bool> ranks(run_.context.definitions.system.processes.size());
    for (std::size_t device = 0; device < streams_.size(); ++device) {
      if (late.includes[device]) ranks[run_.context.rank_of(streams_[device])] = true;
    }
    fault.ranks = rank_ranges(ranks);
    fault.stream = streams_[static_cast<std::size_t>(std::ranges::max_element(times) - times.begin())];
    if (fault.late_time > fault.others_time && proposal.is_promising(run_.window()))
      proposals_.push_back(std::move(proposal));
  }

 private:
  static bool is_any(PathId) { return true; }
  [[nodiscard]] double seconds(double ticks) const { return ticks / run_.context.definitions.ticks_per_second; }
  /// Over the ranks; for kernels, over the devices.
  Tally& at(Kind kind, PathId path) { return tallies_[static_cast<std::size_t>(kind) * tree_.size() + path]; }

  /// Calls `visit(DeviceUse, time by kernel)` for this worker's devices that do anything.
  void for_each_device(auto visit) {
    for (const Offload& offload : run_.waits.offloads) {
      for (std::uint32_t device = 0; device < offload.devices.size(); ++device) {
        for (const DeviceAmount& amount : offload.amounts) {
          if (amount.kind == Kind::kernel && locations_[amount.stream].device == device)
            kernels_.add(amount.path, amount.ticks);
        }
        if (offload.devices[device].stream.valid()) visit(offload.devices[device], kernels_);
        kernels_.clear();
      }
    }
  }

  /// Of all workers.
  std::vector<Ticks> by_device(auto time_of) {
    std::vector<Ticks> times;
    for_each_device([&](const DeviceUse&, const SparseSums<Ticks>& kernels) { times.push_back(time_of(kernels)); });
    return exchange_.all_reduce(std::move(times), concatenate);
  }

  /// By path, the time of the late devices.
  std::vector<Tally> kernels_of(const LateRanks& late) {
    std::vector<bool> is_late(locations_.size());
    for (std::size_t device = 0; device < streams_.size(); ++device) is_late[streams_[device]] = late.includes[device];
    std::vector<Tally> times(tree_.size());
    for_each_device([&](const DeviceUse& use, const SparseSums<Ticks>& kernels) {
      if (!is_late[use.stream]) return;
      kernels.for_each([&](std::uint32_t path, Ticks ticks) { times[path].add(ticks); });
    });
    return exchange_.all_reduce(std::move(times), merge_each);
  }

  void set_reliefs(Proposal& proposal, auto relief_of) {
    auto& reliefs = proposal.of_devices.reliefs = run_.context.by_rank<std::vector<Relief>>();
    for_each_device([&](const DeviceUse& use, const SparseSums<Ticks>& kernels) {
      const Location& stream = locations_[use.stream];
      reliefs[stream.rank].resize(stream.device + 1);
      reliefs[stream.rank].back() = relief_of(use, kernels);
    });
  }

  /// By path, the function that its piece starts with.
  [[nodiscard]] std::vector<RegionId> find_pieces() const {
    std::vector<bool> drives(tree_.size());
    for (std::size_t path = tree_.size(); path-- > 0;) {
      const RegionKind kind = run_.trace.paths->region_of(run_.context.definitions, PathId{path}).kind;
      const bool is_call =
          (is_device_call(kind) && kind != RegionKind::device_runtime) || is_mpi(evidence_.purposes[path].category);
      if ((is_call || drives[path]) && tree_[path].parent.valid()) drives[tree_[path].parent] = true;
    }
    std::vector<RegionId> pieces;
    for (const auto [parent, region] : tree_)
      pieces.push_back(parent.valid() && !drives[parent] && tree_[parent].parent.valid() ? pieces[parent] : region);
    return pieces;
  }

  /// A remedy of the chosen call paths, among those that have some amount. Its place has most of that.
  Proposal gather(FindingKind kind, double least, Kind amount, auto is_chosen) {
    Proposal proposal{{{kind}}, least};
    PathId& place = proposal.fault.place;
    for (PathId path{0}; path < tree_.size(); ++path) {
      if (at(amount, path).count == 0 || !is_chosen(path)) continue;
      proposal.fault.paths.push_back(path);
      proposal.estimate += at(amount, path).largest();
      if (!place.valid() || at(amount, path).sum() > at(amount, place).sum()) place = path;
    }
    return proposal;
  }

  /// It names the ranks that have at least half as much of its amount as any.
  void add(Proposal proposal, Kind kind) {
    if (!proposal.fault.place.valid() || !proposal.is_promising(run_.window())) return;
    std::vector<Ticks> by_rank;
    for (const Offload& offload : run_.waits.offloads) {
      Ticks& sum = by_rank.emplace_back();
      for (const DeviceAmount& amount : offload.amounts)
        sum += amount.kind == kind && std::ranges::binary_search(proposal.fault.paths, amount.path) ? amount.ticks : 0;
    }
    by_rank = exchange_.all_reduce(std::move(by_rank), concatenate);
    std::vector<bool> ranks;
    ranks.reserve(by_rank.size());
    for (const Ticks most = std::ranges::max(by_rank); const Ticks own : by_rank) ranks.push_back(own >= most / 2);
    proposal.fault.ranks = rank_ranges(ranks);
    proposals_.push_back(std::move(proposal));
  }

  const Evidence& evidence_;
  Proposals& proposals_;
  const RecordedRun& run_ = evidence_.run;
  Exchange& exchange_ = run_.context.exchange;
  const CallTree& tree_ = run_.trace.paths->tree;
  const std::vector<Location>& locations_ = run_.context.definitions.system.locations;
  std::vector<Tally> tallies_{DeviceAmount::kinds * tree_.size()};
  SparseSums<Ticks> kernels_{tree_.size()};
  std::vector<LocationId> streams_;  ///< one of each device that does anything
  Tally computing_;
  Tally busy_;
  Tally on_host_;
  std::size_t blocking_calls_ = 0;
};

}  // namespace

DeviceTimes propose_for_devices(const Evidence& evidence, Proposals& proposals) {
  if (!evidence.run.context.follows_devices()) return {};
  DeviceProposer proposer(evidence, proposals);
  const DeviceTimes times = proposer.times();
  if (times.count == 0) return times;
  proposer.drop_others();
  proposer.for_host_work();
  proposer.for_turns();
  proposer.for_mpi_waits();
  proposer.for_transfers();
  proposer.for_small_kernels();
  proposer.for_uneven_kernels();
  return times;
}

}  // namespace scout
