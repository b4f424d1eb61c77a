#include "insight/wait_graph.hpp"

#include <algorithm>
#include <utility>

#include "model/grouped.hpp"
#include "model/purpose.hpp"

namespace scout::stuck {
namespace {

using Kind = Operation::Kind;
using State = LastState::Kind;

// In seconds.
constexpr double moment = 0.1;           // even a proven wait must last that, since ranks are not stopped all at once
constexpr double least_long = 1;         // a wait for a rank that may still come
constexpr double always_long = 600;      // however long the run
constexpr double slowest_transfer = 30;  // a call that has all it needs, or that uses a file
constexpr double launcher_delay = 3;     // from the failure of one rank until the others are ended

/// MPI is taken to buffer a smaller message, unless its send is seen to last.
constexpr std::uint64_t least_unbuffered = 4096;

bool is_receiving(const Operation& operation) {
  return operation.kind == Kind::receive || operation.kind == Kind::probe;
}

/// When the last rank was seen to run, if none is outside MPI. Otherwise one may only have outlived the others.
std::optional<double> last_seen_in_mpi(const RunEnd& run) {
  double seen = run.begin;
  for (const LastState& state : run.ranks) {
    if (state.kind >= State::finalizing) continue;
    if (state.kind != State::in_call) return std::nullopt;
    seen = std::max(seen, state.last_seen);
  }
  return seen;
}

/// The first channel with a message that fits.
auto find_message(std::map<Channel, Backlog>& backlogs, Rank rank, const Operation& receive) {
  const auto [kind, is_awaited, comm, peer, tag, started_by] = receive;
  if (peer.valid() && tag != any_tag) return backlogs.find({rank, peer, comm, tag});
  for (auto next = backlogs.lower_bound({rank, peer.valid() ? peer.index() : 0, 0, 0}); next != backlogs.end();
       ++next) {
    const auto [receiver, sender, its_comm, its_tag] = next->first;
    if (receiver != rank || (peer.valid() && sender != peer)) break;
    if ((!comm.valid() || its_comm == comm) && (tag == any_tag || its_tag == tag)) return next;
  }
  return backlogs.end();
}

}  // namespace

// The graph

WaitGraph::WaitGraph(RunEnd& run, const Definitions& definitions, const Dimensions& dimensions)
    : run_(run), definitions_(definitions), dimensions_(dimensions), nodes_(ranks_), horizon_(run.end) {
  long_ = std::clamp((run.end - run.begin) / 10, least_long, always_long);
  std::vector<std::vector<const Operation*>> receives;
  for (Rank rank{0}; rank < ranks_; ++rank) {
    const LastState& state = run.ranks[rank];
    long_ = std::max(long_, 2 * state.longest_wait);
    if (run.has_failed && state.kind != State::unknown && state.kind != State::finished)
      horizon_ = std::min(horizon_, std::max(state.last_seen, run.end - launcher_delay));
    nodes_[rank] = {.needs_all = !state.awaits_any, .is_certain = state.is_certain};
    receives.push_back(unmet_receives(rank));
  }
  // A short one may only be the time that a large process takes to die.
  if (const double silence = horizon_ - last_seen_in_mpi(run).value_or(horizon_); silence >= long_) silence_ = silence;
  add_collectives();
  for (Rank rank{0}; rank < ranks_; ++rank) {
    add_messages(rank, std::move(receives[rank]));
    if (nodes_[rank].edges.empty()) add_lacking_progress(rank);
  }
  add_finalize();
}

std::vector<const Operation*> WaitGraph::unmet_receives(Rank rank) {
  std::vector<const Operation*> unmet;
  for (const Operation& operation : run_.ranks[rank].operations) {
    if (!is_receiving(operation)) continue;
    const auto channel = find_message(run_.backlogs, rank, operation);
    if (channel == run_.backlogs.end()) {
      if (operation.is_awaited) unmet.push_back(&operation);
    } else if (operation.kind == Kind::receive && --channel->second.messages == 0) {
      run_.backlogs.erase(channel);
    }
  }
  return unmet;
}

/// MPI may have buffered any of them, so of a call that needs all, only the largest are sure to hold it up.
std::vector<const Operation*> WaitGraph::unmet_sends(Rank rank) const {
  std::vector<const Operation*> unmet;
  std::uint64_t least = run_.is_timed ? 0 : least_unbuffered;
  for (const Operation& send : run_.ranks[rank].operations) {
    if (send.kind != Kind::send || !send.is_awaited) continue;
    const auto channel = run_.backlogs.find({send.peer, rank, send.comm, send.tag});
    if (channel == run_.backlogs.end() || channel->second.bytes < least) continue;
    if (nodes_[rank].needs_all && std::exchange(least, channel->second.bytes) < channel->second.bytes) unmet.clear();
    unmet.push_back(&send);
  }
  return unmet;
}

void WaitGraph::add_messages(Rank rank, std::vector<const Operation*> unmet) {
  if (!nodes_[rank].needs_all || (unmet.empty() && nodes_[rank].edges.empty()))
    std::ranges::copy(unmet_sends(rank), std::back_inserter(unmet));
  // Without times, nothing shows that a wait for any of several was not about to end.
  const auto awaited = std::ranges::count(run_.ranks[rank].operations, true, &Operation::is_awaited);
  if (!run_.is_timed && !nodes_[rank].needs_all && std::ssize(unmet) < awaited) return;
  for (const Operation* operation : unmet) {
    const std::uint32_t to = operation->peer.valid() ? operation->peer.index() : any_member(operation->comm);
    nodes_[rank].edges.push_back({to, operation});
  }
}

/// A message whose two sides are posted may still need its partner to call MPI.
void WaitGraph::add_lacking_progress(Rank rank) {
  Node& node = nodes_[rank];
  for (const Operation& operation : run_.ranks[rank].operations) {
    if (!operation.is_awaited || (operation.kind == Kind::collective && !operation.comm.valid())) continue;
    node.is_met = true;
    node.is_certain = false;
    if (operation.kind != Kind::collective && operation.peer.valid() &&
        run_.ranks[operation.peer].kind == State::computing)
      node.edges.push_back({operation.peer, &operation});
  }
}

std::uint32_t WaitGraph::add_hub(Node hub) {
  nodes_.push_back(std::move(hub));
  return static_cast<std::uint32_t>(nodes_.size() - 1);
}

std::uint32_t WaitGraph::any_member(CommId comm) {
  const auto [known, is_new] = any_member_hubs_.try_emplace(comm);
  if (!is_new) return known->second;
  Node hub{.needs_all = false};
  const auto group = comm.valid() ? definitions_.communicators[comm].group : std::optional(0U);
  if (group) {
    for (const Group::Member member : definitions_.groups[*group].by_rank) hub.edges.push_back({member.rank});
  }
  return known->second = add_hub(std::move(hub));
}

void WaitGraph::add_collectives() {
  std::map<std::uint32_t, Turns> turns;                                     // by communicator
  std::map<std::uint32_t, std::map<std::uint32_t, std::uint64_t>> pending;  // and by rank
  for (Rank rank{0}; rank < ranks_; ++rank) {
    const LastState& state = run_.ranks[rank];
    for (const Operation& operation : state.operations) {
      if (operation.kind != Kind::collective) continue;
      // A neighbourhood collective needs only some of the members.
      const Region& call =
          operation.started_by.valid() ? dimensions_.regions[operation.started_by] : dimensions_.region_of(state.path);
      const bool needs_all = operation.comm.valid() && call.kind != RegionKind::neighbourhood_collective;
      nodes_[rank].is_certain &= needs_all || !operation.is_awaited;
      if (!operation.comm.valid()) continue;
      const std::uint64_t number = value_or_none(state.collectives, operation.comm) + pending[operation.comm][rank]++;
      if (operation.is_awaited) turns[operation.comm].push_back({rank, number, &operation});
    }
  }
  for (const auto& [comm, own] : turns) add_collective(CommId{comm}, own, pending[comm]);
}

/// Whether two ranks have made different blocking calls at the same turn.
bool WaitGraph::differ(const Turn& one, const Turn& other) const {
  if (one.number != other.number || one.operation->started_by.valid() || other.operation->started_by.valid())
    return false;
  const auto call_of = [&](const Turn& turn) { return dimensions_.region_of(run_.ranks[turn.rank].path).key; };
  return call_of(one) != call_of(other) || one.operation->peer != other.operation->peer;
}

// Only the earliest collective of a communicator gets a hub. Who lacks there lacks in the later ones too.
void WaitGraph::add_collective(CommId comm, const Turns& turns, const std::map<std::uint32_t, std::uint64_t>& pending) {
  const std::optional<std::uint32_t> group = definitions_.communicators[comm].group;
  if (!group) return;
  const auto begun = [&](Rank rank) {
    return value_or_none(run_.ranks[rank].collectives, comm) + value_or_none(pending, rank);
  };
  const Turn& first = *std::ranges::min_element(turns, {}, &Turn::number);
  Node lacking;
  Node passed{.is_certain = false};  // as is right for a root that has sent its part
  for (const Turn& turn : turns) {
    if (differ(first, turn)) lacking.edges.push_back({turn.rank});
  }
  for (const auto [rank, place] : definitions_.groups[*group].by_rank) {
    if (begun(rank) <= first.number) lacking.edges.push_back({rank});
    if (value_or_none(run_.ranks[rank].collectives, comm) > first.number) passed.edges.push_back({rank});
  }
  const bool may_be_slow = first.operation->started_by.valid() ||
                           dimensions_.region_of(run_.ranks[first.rank].path).kind == RegionKind::file_collective;
  if (lacking.edges.empty() && !may_be_slow) lacking = std::move(passed);
  const bool is_complete = lacking.edges.empty();
  const std::uint32_t hub = add_hub(std::move(lacking));
  for (const Turn& turn : turns) {
    if (differ(first, turn) || begun(first.rank) <= turn.number) {
      nodes_[turn.rank].edges.push_back({first.rank, turn.operation});
    } else if (!is_complete) {
      nodes_[turn.rank].edges.push_back({hub, turn.operation});
      nodes_[turn.rank].is_certain &= nodes_[hub].is_certain;
    }
  }
}

void WaitGraph::add_finalize() {
  Node lacking;
  for (Rank rank{0}; rank < ranks_; ++rank) {
    if (run_.ranks[rank].kind < State::finalizing) lacking.edges.push_back({rank});
  }
  if (lacking.edges.empty()) return;
  const std::uint32_t hub = add_hub(std::move(lacking));
  for (Rank rank{0}; rank < ranks_; ++rank) {
    if (run_.ranks[rank].kind == State::finalizing) nodes_[rank] = {{{hub}}};
  }
}

// Its meaning

double WaitGraph::waited(Rank rank) const {
  // MPI_Finalize sleeps while it waits, so that samples seldom see it.
  const LastState& state = run_.ranks[rank];
  return (state.kind == State::finalizing ? horizon_ : std::min(state.last_seen + silence_, horizon_)) - state.since;
}

double WaitGraph::long_for(Rank rank) const {
  const LastState& state = run_.ranks[rank];
  const bool transfers =
      nodes_[rank].is_met ||
      (state.kind == State::in_call && purpose_of(dimensions_.region_of(state.path)).category == Category::file_io);
  return transfers ? std::max(long_, slowest_transfer) : long_;
}

WaitGraph::Role WaitGraph::role_of(Rank rank, Evidence evidence) const {
  const LastState& state = run_.ranks[rank];
  if (state.kind == State::unknown) return Role::free;
  if (state.kind == State::finished) return Role::absent;
  if (state.kind == State::finalizing && evidence != Evidence::long_wait_in_finalize) return Role::absent;
  const bool waits = !nodes_[rank].edges.empty() && (waited(rank) >= moment || !run_.is_timed);
  if (evidence == Evidence::proof) return waits && nodes_[rank].is_certain ? Role::waiting : Role::free;
  if (waits) return Role::waiting;
  return horizon_ - state.since >= long_for(rank) && state.kind != State::finalizing ? Role::absent : Role::free;
}

/// The free ranks release those that wait for them, and so on. The rest is blocked.
std::vector<bool> WaitGraph::find_blocked(const std::vector<Role>& roles) const {
  struct Reverse {
    std::uint32_t to;
    std::uint32_t from;
  };
  const Grouped<Reverse> waiters(nodes_.size(), std::mem_fn(&Reverse::to), [&](auto use) {
    for (std::uint32_t from = 0; from < nodes_.size(); ++from) {
      for (const Edge& edge : nodes_[from].edges) use(Reverse{edge.to, from});
    }
  });
  std::vector<std::size_t> lacking(nodes_.size());
  std::vector<std::uint32_t> released;
  for (std::uint32_t node = 0; node < nodes_.size(); ++node) {
    const std::size_t edges = nodes_[node].edges.size();
    lacking[node] = nodes_[node].needs_all ? edges : std::min<std::size_t>(edges, 1);
    if (roles[node] != Role::waiting) lacking[node] = roles[node] == Role::free ? 0 : SIZE_MAX;
    if (lacking[node] == 0) released.push_back(node);
  }
  for (std::size_t next = 0; next < released.size(); ++next) {
    for (const Reverse waiter : waiters[released[next]]) {
      if (lacking[waiter.from] > 0 && --lacking[waiter.from] == 0) released.push_back(waiter.from);
    }
  }
  return {lacking.begin(), lacking.end()};
}

std::optional<Blockage> WaitGraph::find_blockage() const {
  for (const Evidence evidence : {Evidence::proof, Evidence::long_wait, Evidence::long_wait_in_finalize}) {
    if (std::optional<Blockage> blockage = find_blockage(evidence)) return blockage;
  }
  if (std::optional<Blockage> blockage = find_endless_calls()) return blockage;
  return find_sleepers();
}

std::optional<Blockage> WaitGraph::find_blockage(Evidence evidence) const {
  std::vector<Role> roles(nodes_.size(), Role::waiting);
  for (Rank rank{0}; rank < ranks_; ++rank) roles[rank] = role_of(rank, evidence);
  const std::vector<bool> is_blocked = find_blocked(roles);
  Blockage blockage;
  std::vector<std::uint32_t> stuck;
  for (Rank rank{0}; rank < ranks_; ++rank) {
    if (roles[rank] != Role::waiting || !is_blocked[rank]) continue;
    blockage.blocked.push_back(rank);
    const bool counts = evidence != Evidence::long_wait_in_finalize || run_.ranks[rank].kind == State::finalizing;
    if (evidence == Evidence::proof || (counts && waited(rank) >= long_)) stuck.push_back(rank);
  }
  if (stuck.empty()) return std::nullopt;
  find_absent(stuck, roles, is_blocked, blockage);
  if (blockage.absent.empty()) blockage.links = find_cycle(Rank{stuck.front()}, is_blocked);
  add_company(blockage);
  return blockage;
}

void WaitGraph::find_absent(std::vector<std::uint32_t> queue, const std::vector<Role>& roles,
                            const std::vector<bool>& is_blocked, Blockage& blockage) const {
  std::vector<bool> is_reached(nodes_.size());
  std::vector<std::pair<Rank, const Operation*>> awaited_by(nodes_.size());
  for (const std::uint32_t node : queue) is_reached[node] = true;
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const std::uint32_t node = queue[next];
    if (roles[node] == Role::absent) {
      blockage.absent.emplace_back(node);
      continue;
    }
    for (const auto [to, operation] : nodes_[node].edges) {
      if (!is_blocked[to] || is_reached[to]) continue;
      is_reached[to] = true;
      awaited_by[to] = node < ranks_ ? std::pair(Rank{node}, operation) : awaited_by[node];
      queue.push_back(to);
    }
  }
  if (blockage.absent.empty()) return;
  std::ranges::sort(blockage.absent, std::less());
  const Rank first = blockage.absent.front();
  blockage.links = {{awaited_by[first].first, awaited_by[first].second, first, {}}};
}

/// Every blocked node has an edge to another, and none of these leads to an absent rank.
std::vector<Link> WaitGraph::find_cycle(Rank start, const std::vector<bool>& is_blocked) const {
  std::vector<Link> links;
  std::vector<bool> is_passed(ranks_);
  Rank rank = start;
  const auto edge_of = [&](std::uint32_t node) {
    const std::vector<Edge>& edges = nodes_[node].edges;
    const auto other =
        std::ranges::find_if(edges, [&](const Edge& edge) { return is_blocked[edge.to] && edge.to != rank; });
    return other != edges.end() ? *other : *std::ranges::find(edges, rank.index(), &Edge::to);
  };
  for (; !is_passed[rank]; rank = links.back().awaited) {
    is_passed[rank] = true;
    const auto [to, operation] = edge_of(rank);
    links.push_back({rank, operation, Rank{to < ranks_ ? to : edge_of(to).to}, {}});
  }
  links.erase(links.begin(), std::ranges::find(links, rank, &Link::rank));
  return links;
}

void WaitGraph::add_company(Blockage& blockage) const {
  const auto target_of = [&](const Link& link) {
    return std::ranges::find(nodes_[link.rank].edges, link.operation, &Edge::operation)->to;
  };
  std::map<std::pair<std::uint32_t, std::uint32_t>, Link*> by_wait;  // by target and call path
  for (Link& link : blockage.links) {
    link.was_passed = target_of(link) >= ranks_ && !nodes_[target_of(link)].is_certain;
    const bool is_joint = link.operation == nullptr || link.operation->kind == Kind::collective;
    if (!is_joint || !by_wait.try_emplace({target_of(link), run_.ranks[link.rank].path}, &link).second)
      link.company = {link.rank};
  }
  for (const Rank rank : blockage.blocked) {
    for (const Edge& edge : nodes_[rank].edges) {
      const auto found = by_wait.find({edge.to, run_.ranks[rank].path});
      if (found == by_wait.end()) continue;
      std::vector<Rank>& company = found->second->company;
      if (company.empty() || company.back() != rank) company.push_back(rank);
    }
  }
}

/// Nothing moves, and the graph does not tell why. Without times, that needs all ranks in MPI, and not in one function.
std::optional<Blockage> WaitGraph::find_endless_calls() const {
  Blockage blockage;
  bool is_endless = false;
  for (Rank rank{0}; rank < ranks_; ++rank) {
    const LastState& state = run_.ranks[rank];
    if (state.kind >= State::finalizing) continue;
    const bool is_in_mpi = state.kind == State::in_call || state.kind == State::polling;
    if (run_.is_timed ? role_of(rank, Evidence::long_wait) == Role::free : !is_in_mpi || nodes_[rank].is_met)
      return std::nullopt;
    if (!is_in_mpi) continue;
    blockage.blocked.push_back(rank);
    const auto call_of = [&](Rank of) { return dimensions_.tree[run_.ranks[of].path].region; };
    is_endless |= run_.is_timed ? waited(rank) >= long_for(rank) : call_of(rank) != call_of(blockage.blocked.front());
  }
  return is_endless ? std::optional(blockage) : std::nullopt;
}

/// Nobody waits in MPI, since no rank runs at all.
std::optional<Blockage> WaitGraph::find_sleepers() const {
  Blockage blockage;
  for (Rank rank{0}; rank < ranks_; ++rank) {
    const LastState& state = run_.ranks[rank];
    if (state.kind == State::finished) continue;
    if (state.kind != State::computing || horizon_ - state.last_seen < long_) return std::nullopt;
    blockage.absent.push_back(rank);
  }
  return blockage.absent.empty() ? std::nullopt : std::optional(blockage);
}

}  // namespace scout::stuck
