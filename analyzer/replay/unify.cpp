#include "analyzer/replay/assemble.hpp"
#include "model/limits.hpp"
#include "model/purpose.hpp"

namespace scout {
namespace {

/// A call tree that grows by the paths of others, in order of their first appearance.
class TreeBuilder {
 public:
  explicit TreeBuilder(const Definitions& definitions) : defined_regions_(definitions.regions.size()) {}

  PathId child(PathId parent, RegionId region) {
    const auto [entry, is_new] = children_.try_emplace(std::uint64_t{parent} << 32 | region, paths_.tree.size());
    if (is_new) {
      paths_.tree.push_back({parent, region});
      limits::call_paths.check(paths_.tree.size());
    }
    return entry->second;
  }

  /// A region as another tree numbers it, which has its own created regions.
  RegionId adopt(RegionId region, const std::vector<Region>& created) {
    if (region < defined_regions_) return region;
    const Region& foreign = created[region - defined_regions_];
    const auto [entry, is_new] = created_.try_emplace(artificial_key(foreign), defined_regions_ + created_.size());
    if (is_new) paths_.created_regions.push_back(foreign);
    return entry->second;
  }

  /// Returns where the other's paths are in this tree.
  std::vector<PathId> add(const CallPaths& other) {
    std::vector<PathId> ids;
    ids.reserve(other.tree.size());
    for (const auto [parent, region] : other.tree) {
      ids.push_back(child(parent.valid() ? ids[parent] : PathId(), adopt(region, other.created_regions)));
    }
    return ids;
  }

  [[nodiscard]] const CallPaths& paths() const { return paths_; }

 private:
  std::size_t defined_regions_;
  CallPaths paths_;
  boost::unordered_flat_map<std::uint64_t, PathId> children_;
  std::unordered_map<std::string, RegionId> created_;
};

/// Places the local trees of one process in the worker's tree. An attachment can lead to a thread that comes later.
class Placement {
 public:
  Placement(const Definitions& definitions, TreeBuilder& tree, const TracedProcess& process, const Threading& threading,
            std::span<const Replayed> replayed)
      : definitions_(definitions), tree_(tree), process_(process), threading_(threading), replayed_(replayed) {
    for (const Replayed& thread : replayed)
      states_.emplace_back(thread.nodes.size(), State::fresh).front() = State::placed;
    for (std::uint32_t thread = 0; thread < replayed.size(); ++thread) {
      for (LocalPath path = 1; path < replayed[thread].nodes.size(); ++path) place({thread, path});
    }
  }

 private:
  enum class State : std::uint8_t { fresh, waiting, placed };
  struct Node {
    std::uint32_t thread;
    LocalPath path;
  };

  /// The node that one hangs under or stands for.
  [[nodiscard]] Node base_of(Node node) const {
    const LocalNode& local = replayed_[node.thread].nodes[node.path];
    if (local.attachment == Attachment::none) return {node.thread, local.parent};
    if (local.attachment == Attachment::master_path) return {0, local.region};
    if (local.attachment != Attachment::team) return {0, replayed_[0].has_program_root ? 1U : 0U};
    const Team& team = threading_.teams[threading_.records[node.thread].memberships[local.region].team];
    return team.master == absent ? Node{0, 0} : Node{team.master, threading_.fork_of(team)->path};
  }

  void place(Node wanted) {
    for (pending_.push_back(wanted); !pending_.empty();) {
      const Node node = pending_.back();
      const Node base = base_of(node);
      State& state = states_[node.thread][node.path];
      if (state == State::fresh && states_[base.thread][base.path] == State::fresh) {
        state = State::waiting;
        pending_.push_back(base);
        continue;
      }
      // In a damaged trace a base can lead back here. It then has no path yet, which makes this one a root.
      if (state != State::placed) path_of(node) = extend(path_of(base), node);
      state = State::placed;
      pending_.pop_back();
    }
  }

  PathId extend(PathId base, Node node) {
    const Replayed& thread = replayed_[node.thread];
    const LocalNode& local = thread.nodes[node.path];
    switch (local.attachment) {
      case Attachment::none: return tree_.child(base, tree_.adopt(RegionId{local.region}, thread.created_regions));
      case Attachment::tasks: return tree_.child(base, definitions_.tasks);
      case Attachment::threads: return tree_.child(base, definitions_.threads);
      default: return base;
    }
  }

  [[nodiscard]] PathId& path_of(Node node) const { return process_.threads[node.thread].paths[node.path].path; }

  const Definitions& definitions_;
  TreeBuilder& tree_;
  const TracedProcess& process_;
  const Threading& threading_;
  std::span<const Replayed> replayed_;
  std::vector<std::vector<State>> states_;
  std::vector<Node> pending_;
};

PathInfo info_of(PathId path, const Region& region, const Purpose& purpose) {
  const Category category = purpose.category;
  return {.path = path,
          .kind = region.kind,
          .is_mpi = region.region_class == RegionClass::mpi,
          .is_file_access = category == Category::file_io,
          .is_synchronous_send = region.is_synchronous_send,
          .is_computation = category == Category::computation,
          .is_preempted = category == Category::preempted,
          .is_useful = is_useful(purpose),
          .is_of_accelerator = category == Category::accelerator};
}

}  // namespace

std::shared_ptr<const CallPaths> unify_paths(const Context& context, LocalTrace& trace,
                                             const ByRank<Threading>& threading, ByLocation<Replayed>& replayed) {
  const Definitions& definitions = context.definitions;
  Column<PathInfo> infos;
  for (Thread& thread : trace.threads) {
    const std::size_t count = replayed[thread.location].nodes.size();
    std::fill_n(infos.extend(count), count, PathInfo());
    thread.paths = infos.cut();
  }
  TreeBuilder own(definitions);
  if (context.exchange.is_first()) own.add({definitions.defined_paths, {}});
  for (const TracedProcess& process : trace.processes) {
    const Placement placement(definitions, own, process, threading[process.rank],
                              replayed.range(process.master().location, process.threads.size()));
  }

  const CallPaths own_paths = own.paths();
  CallPaths all = context.exchange.reduce(own_paths, [&](CallPaths& merged, const CallPaths& later) {
    own.add(later);
    merged = own.paths();
  });
  auto paths = context.exchange.broadcast<CallPaths>([&] { return std::move(all); });

  TreeBuilder global(definitions);
  global.add(*paths);
  const auto region_of = [&](PathId path) -> const Region& { return paths->region_of(definitions, path); };
  const std::vector<Purpose> by_path = purposes(paths->tree, region_of);
  std::vector<PathInfo> by_own_path;
  for (const PathId path : global.add(own_paths)) by_own_path.push_back(info_of(path, region_of(path), by_path[path]));
  for (const Thread& thread : trace.threads) {
    for (PathInfo& info : thread.paths) info = info.path.valid() ? by_own_path[info.path] : PathInfo();
  }
  return paths;
}

}  // namespace scout
