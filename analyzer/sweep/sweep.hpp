// Visits the nodes of a graph in causal order, across processes. The graph has a sequence of nodes for each location. A
// chain of dependencies can be as long as the trace, so a step never costs a global round: the owner of a location does
// all the work that is ready, and tells the others in batches.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <tuple>

#include "analyzer/context.hpp"

namespace scout {

/// The part of a graph that one worker holds.
template <class Node>
using Graph = ByLocation<Slice<Node>>;

/// A node that cannot go on. If all are blocked, the input has a cycle, and the least of them is forced.
struct Blocked {
  Ticks priority;
  std::uint32_t location;
  std::int64_t place;

  bool operator==(const Blocked&) const = default;
  bool operator<(const Blocked& other) const {
    return std::tie(priority, location, place) < std::tie(other.priority, other.location, other.place);
  }
};

/// What an owner has to tell the others. Signals with the same `key()` are merged, so a collective costs one for each
/// process, not for each member.
template <class Signal>
class Signals {
 public:
  [[gnu::noinline]] void send(WorkerId owner, const Signal& signal) {
    Batch& batch = batches_[owner];
    const auto [entry, is_new] = batch.places.try_emplace(signal.key(), batch.signals.size());
    is_new ? batch.signals.push_back(signal) : batch.signals[entry->second].merge(signal);
  }
  void flush(Exchange& exchange) {
    for (const auto& [owner, batch] : std::exchange(batches_, {}))
      exchange.send_async(WorkerId{owner}, packed(batch.signals));
  }

 private:
  struct Batch {
    std::vector<Signal> signals;
    boost::unordered_flat_map<decltype(std::declval<Signal>().key()), std::size_t> places;
  };
  std::map<std::uint32_t, Batch> batches_;
};

class Sweep {
 public:
  /// Decides where the graph goes, of which this worker has about `nodes`.
  Sweep(const Context& context, std::uint64_t nodes);

  [[nodiscard]] std::uint64_t size() const { return nodes_; }
  /// Owners are the leaders of the processes, or only the first.
  [[nodiscard]] WorkerId owner(WorkerId worker) const { return is_spread_ ? exchange_.leader_of(worker) : WorkerId{0}; }
  [[nodiscard]] WorkerId owner(Rank rank) const { return is_spread_ ? owner(context_.owner(rank)) : WorkerId{0}; }
  [[nodiscard]] WorkerId owner(LocationId location) const { return owner(context_.rank_of(location)); }
  [[nodiscard]] WorkerId self() const { return exchange_.self(); }
  /// Whether the first worker is the only owner. It then needs nobody, and may also run on a thread of its own.
  [[nodiscard]] bool is_alone() const { return !is_spread_ || exchange_.processes() == 1; }

  /// Hands this worker's nodes to their owner. Other workers get none.
  template <class Node>
  Graph<Node> collect(Graph<Node> own) const;
  /// Makes the first worker the only owner.
  template <class Node>
  Graph<Node> gather(Graph<Node> held) {
    is_spread_ = false;
    return collect(std::move(held));
  }

  /// Runs a walker on each owner until none has work. A walker has:
  ///   bool advance(Signals<Signal>&)        does a bounded amount of work, and returns whether there is more
  ///   void receive(Signal, Signals<Signal>&)
  ///   optional<Blocked> blocked(), void force(Blocked)
  /// Each cycle in a spread graph costs a global round. If it has too many, this gives up and returns false: the graph
  /// must then be gathered.
  template <class Walker>
  [[nodiscard]] bool run(Walker& walker) const;

  /// Brings results from the owners to the workers of their locations.
  template <class Result>
  void return_results(Slice<Result> results, auto receive) const {
    // The other workers of an owner's process take theirs directly.
    const auto all = exchange_.broadcast_in_process<Slice<Result>>(
        [&] { return std::make_shared<Slice<Result>>(std::move(results)); });
    const std::vector<LocationId>& firsts = context_.partition.first_locations;
    const auto is_of = [&](WorkerId first, std::uint32_t workers) {
      return [begin = firsts[first], count = firsts[first + workers] - firsts[first]](const Result& result) {
        return result.location - begin < count;
      };
    };
    const auto is_own = is_of(self(), 1);
    const auto stays = is_of(exchange_.leader_of(self()), exchange_.threads());
    const bool forwards = exchange_.is_leader() && exchange_.processes() > 1;
    Mailbox<Result> mail(exchange_, receive);
    for (const Result& result : forwards ? all->rows() : std::span<Result>()) {
      if (!stays(result)) mail.post(context_.owner(result.location), result);
    }
    mail.finish();
    for (const Result& result : *all) {
      if (is_own(result)) receive(result);
    }
  }

 private:
  struct Chunk {
    static constexpr bool has_tail = true;
    LocationId location;
    std::uint32_t size;
    bool is_last;
  };

  /// The first location of this process's part, and their number.
  [[nodiscard]] std::pair<LocationId, std::size_t> extent() const;
  void note_balance(std::uint64_t held) const;

  const Context& context_;
  Exchange& exchange_;
  std::uint64_t nodes_;
  bool is_spread_;
};

template <class Node>
Graph<Node> Sweep::collect(Graph<Node> own) const {
  const auto part = exchange_.broadcast_in_process<Graph<Node>>([&] {
    const auto [first, count] = extent();
    return std::make_shared<Graph<Node>>(Graph<Node>{first, std::vector<Slice<Node>>(count)});
  });
  std::map<std::uint32_t, Column<Node>> arriving;  // by sender
  Mailbox<Chunk> mail(exchange_, [&](const Chunk& chunk, const std::byte* nodes) {
    Column<Node>& sequence = arriving[context_.owner(chunk.location)];
    std::memcpy(static_cast<void*>(sequence.extend(chunk.size / sizeof(Node))), nodes, chunk.size);
    if (chunk.is_last) (*part)[chunk.location] = sequence.cut();
  });
  constexpr std::size_t chunk_nodes = 4096;
  for (LocationId location = own.first; Slice<Node> & sequence : own.items) {
    if (part->holds(location)) std::swap((*part)[location], sequence);
    for (std::size_t i = 0; i < sequence.size(); sequence.consumed(i += chunk_nodes)) {
      const auto bytes = std::as_bytes(sequence.rows().subspan(i, std::min(chunk_nodes, sequence.size() - i)));
      const bool is_last = i + chunk_nodes >= sequence.size();
      mail.post(owner(self()), Chunk{location, static_cast<std::uint32_t>(bytes.size()), is_last}, bytes);
      if (is_last) break;
    }
    sequence = {};
    ++location;
  }
  mail.finish();

  Graph<Node> held = exchange_.is_leader() ? std::move(*part) : Graph<Node>();
  std::uint64_t size = 0;
  for (const Slice<Node>& sequence : held.items) size += sequence.size();
  note_balance(size);
  return held;
}

template <class Walker>
bool Sweep::run(Walker& walker) const {
  using Signal = typename Walker::Signal;
  Signals<Signal> signals;
  const auto work = [&] {
    const bool has_more = walker.advance(signals);
    signals.flush(exchange_);
    if (has_more || !is_alone()) return has_more;
    const std::optional<Blocked> blocked = walker.blocked();
    if (blocked) walker.force(*blocked);
    return blocked.has_value();
  };
  const auto receive = [&](WorkerId, std::span<const std::byte> bytes) {
    for (const Signal& signal : unpacked<std::vector<Signal>>(bytes.data())) walker.receive(signal, signals);
  };
  while (is_alone() && work()) {
  }
  if (is_alone()) return true;
  constexpr std::uint64_t nodes_worth_a_round = 4096;
  for (std::uint64_t cycles = 0; cycles < 16 + nodes_ / nodes_worth_a_round; ++cycles) {
    exchange_.run_until_quiescent(work, receive);
    const std::optional<Blocked> own = walker.blocked();
    const std::optional<Blocked> least = exchange_.all_reduce(own, [](auto& sofar, const auto& other) {
      if (other && (!sofar || *other < *sofar)) sofar = other;
    });
    if (!least) return true;
    if (own == least) walker.force(*own);
  }
  return false;
}

}  // namespace scout
