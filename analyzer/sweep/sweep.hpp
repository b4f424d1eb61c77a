// A sweep visits the nodes of a graph in causal order. The graph has a sequence of nodes for each location, and stays
// in the process that made it. A chain of dependencies can be as long as the trace, so a step never costs a global
// round.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "analyzer/context.hpp"
#include "model/tables.hpp"

namespace scout {

/// The part of a graph that one worker makes.
template <class Node>
using Graph = ByLocation<Slice<Node>>;

/// Who walks along which location. In a spread sweep each worker takes its own. In a gathered one, the first takes all.
class SweepPlan {
 public:
  /// This worker has about `nodes` of the graph.
  SweepPlan(const Context& context, std::uint64_t nodes);

  [[nodiscard]] std::uint64_t size() const { return nodes_; }
  [[nodiscard]] bool is_spread() const { return is_spread_; }
  /// Whether the first worker needs nobody. It may then run on a thread of its own, and the others need not come.
  [[nodiscard]] bool is_alone() const { return !is_spread_ && context.exchange.processes() == 1; }
  /// For a map of what is under way between the locations of one walker.
  [[nodiscard]] std::size_t slots() const {
    const std::size_t locations = context.definitions.streams.size() / (is_spread_ ? context.exchange.size() : 1);
    return std::bit_ceil(std::clamp<std::size_t>(32 * locations, 1 << 10, 1 << 15));
  }
  void gather() { is_spread_ = false; }

  [[nodiscard]] WorkerId walker_of(Rank rank) const { return is_spread_ ? context.owner(rank) : WorkerId{0}; }
  [[nodiscard]] WorkerId walker_of(LocationId location) const { return walker_of(context.rank_of(location)); }
  /// An empty table with a place for each location that this worker walks along.
  template <class T>
  [[nodiscard]] ByLocation<T> by_location() const {
    if (is_spread_) return context.by_location<T>();
    return {LocationId{0}, std::vector<T>(context.exchange.is_first() ? context.definitions.streams.size() : 0)};
  }

  /// Brings what the walkers have found to the workers of its locations.
  template <class Result>
  void return_results(Slice<Result> results, auto receive) const {
    Mailbox<Result> mail(context.exchange, receive);
    for (std::size_t i = 0; i < results.size(); results.consumed(++i))
      mail.post(context.owner(results[i].location), results[i]);
    mail.finish();
  }

  const Context& context;

 private:
  std::uint64_t nodes_;
  bool is_spread_;
};

/// A graph that can be swept any number of times.
template <class Node>
class Sweep : public SweepPlan {
 public:
  Sweep(const SweepPlan& plan, Graph<Node> own) : SweepPlan(plan) {
    Exchange& exchange = context.exchange;
    graph_ = exchange.broadcast_in_process<Graph<Node>>([&] {
      const std::size_t count = context.partition.first_locations[exchange.self() + exchange.threads()] - own.first;
      return std::make_shared<Graph<Node>>(Graph<Node>{own.first, std::vector<Slice<Node>>(count)});
    });
    std::ranges::move(own, graph_->range(own.first, own.items.size()).begin());
    exchange.barrier();
  }

  /// The sequences of this process.
  [[nodiscard]] const Graph<Node>& graph() const { return *graph_; }
  void release() { graph_.reset(); }

 private:
  std::shared_ptr<Graph<Node>> graph_;
};

/// A part of a sequence. One that lies in the walker's own process is a single page.
template <class Node>
struct Page {
  /// Unless it is the last, this many nodes of the next page can be read past its end.
  static constexpr std::size_t overlap = (256 + sizeof(Node) - 1) / sizeof(Node);

  std::span<const Node> nodes;
  bool is_last;
};

/// Tells a walker that a page has come.
struct PageArrival {
  LocationId location;
};

/// What a walker needs of the other workers during one sweep: pages of their sequences, and a mailbox for its
/// `Records`. It holds only two pages of a location, so a gathered sweep needs little memory however long the run.
template <class Node, class... Records>
class SweepMail {
 public:
  /// `receive` takes each of the `Records`, and a `PageArrival`.
  SweepMail(const Sweep<Node>& sweep, auto receive)
      : sweep_(sweep),
        mail_(context_.exchange, Overloaded{[this](const PageRequest& request) { serve(request); },
                                            [this, receive](const PageReply& reply, const std::byte* nodes) {
                                              keep(reply, nodes);
                                              receive(PageArrival{reply.location});
                                            },
                                            receive}) {
    if (!sweep.is_spread() && !sweep.is_alone()) copies_ = sweep.template by_location<std::array<Copy, 2>>();
  }

  /// None if it has yet to come. It stays valid until another page of that location is asked for.
  std::optional<Page<Node>> page(LocationId location, std::uint32_t number) {
    if (sweep_.graph().holds(location)) return Page<Node>{sweep_.graph()[location].rows(), true};
    const Copy& copy = ask_for(location, number);
    if (copy.page && !copy.page->is_last) ask_for(location, number + 1);
    return copy.page;
  }

  void send(WorkerId to, const auto& record, std::span<const std::byte> tail = {}) { mail_.reply(to, record, tail); }
  void run_until_quiescent(const std::function<bool()>& work) { mail_.run_until_quiescent(work); }

 private:
  struct PageRequest {
    LocationId location;
    std::uint32_t number;
  };
  struct PageReply {
    static constexpr bool has_tail = true;
    LocationId location;
    std::uint32_t number;
    std::uint32_t size;
    bool is_last;
  };
  struct Copy {
    std::uint32_t number = absent;
    std::optional<Page<Node>> page;
    std::vector<Node> nodes;
  };

  Copy& ask_for(LocationId location, std::uint32_t number) {
    Copy& copy = copies_[location][number % 2];
    if (std::exchange(copy.number, number) != number) {
      copy.page.reset();
      send(context_.exchange.leader_of(context_.owner(location)), PageRequest{location, number});
    }
    return copy;
  }

  void serve(const PageRequest& request) {
    const std::span<const Node> rest = sweep_.graph()[request.location].rows().subspan(request.number * page_size_);
    const auto nodes = rest.first(std::min(rest.size(), page_size_ + Page<Node>::overlap));
    const auto size = static_cast<std::uint32_t>(nodes.size_bytes());
    send(WorkerId{0}, PageReply{request.location, request.number, size, nodes.size() == rest.size()},
         std::as_bytes(nodes));
  }

  void keep(const PageReply& reply, const std::byte* nodes) {
    Copy& copy = copies_[reply.location][reply.number % 2];
    if (copy.number != reply.number) return;
    const std::size_t count = reply.size / sizeof(Node);
    copy.nodes.resize(count + sizeof(std::uint64_t));  // as in a column, a word can be loaded at any byte
    std::memcpy(static_cast<void*>(copy.nodes.data()), nodes, reply.size);
    copy.page = {{copy.nodes.data(), reply.is_last ? count : page_size_}, reply.is_last};
  }

  const Sweep<Node>& sweep_;
  const Context& context_ = sweep_.context;
  std::size_t page_size_ =
      std::max<std::size_t>(4096, (1 << 20) / (context_.definitions.streams.size() + 4)) / sizeof(Node);
  ByLocation<std::array<Copy, 2>> copies_;
  Mailbox<PageRequest, PageReply, Records...> mail_;
};

}  // namespace scout
