// Follows one delay through the summary graph of causes, whose links the analyzer keeps in `Summary`.
#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>
#include <cmath>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "insight/candidates.hpp"

namespace scout::insight {
namespace {

struct GraphEdge {
  double length = 0;
  const CauseLink* link = nullptr;
};

/// Vertex 0 is the cause, and each other is the waiting in one call path. An edge's length is minus the logarithm of
/// the share of that waiting which comes through it, so the shortest path is the chain that passes on the largest
/// share.
class CauseGraph {
 public:
  CauseGraph(std::span<const CauseLink> links, std::span<const PathId> causes) : causes_(causes.begin(), causes.end()) {
    // Waiting that a call path passes on to itself, from rank to rank, has come in through one of the other links.
    const auto is_loop = [](const CauseLink& link) { return link.from_is_wait && link.from == link.to; };
    std::unordered_map<PathId, double> inflow;
    for (const CauseLink& link : links) {
      vertices_.emplace(link.to, vertices_.size() + 1);
      if (!is_loop(link)) inflow[link.to] += link.seconds;
    }
    graph_ = Graph(vertices_.size() + 1);
    for (const CauseLink& link : links) {
      const std::optional<std::size_t> from = source_of(link);
      if (!from || is_loop(link) || !(link.seconds > 0)) continue;
      add_edge(*from, vertices_[link.to], {std::max(std::log(inflow[link.to] / link.seconds), 0.0), &link}, graph_);
    }

    distances_.resize(num_vertices(graph_));
    last_edges_.resize(num_vertices(graph_));
    dijkstra_shortest_paths_no_color_map(
        graph_, 0,
        weight_map(get(&GraphEdge::length, graph_))
            .distance_map(distances_.data())
            .visitor(make_dijkstra_visitor(record_edge_predecessors(last_edges_.data(), boost::on_edge_relaxed()))));
  }

  /// How much of a link's waiting goes back to the cause.
  [[nodiscard]] double flow(const CauseLink& link) const {
    const std::optional<std::size_t> from = source_of(link);
    return from ? link.seconds * std::exp(-distances_[*from]) : 0;
  }

  /// For a link with some flow.
  [[nodiscard]] WaitChain chain_through(const CauseLink& last) const {
    WaitChain chain{{last.kind, last.to}};
    for (std::size_t vertex = source_of(last).value_or(0); vertex != 0; vertex = source(last_edges_[vertex], graph_)) {
      const CauseLink& link = *graph_[last_edges_[vertex]].link;
      if (link.kind != chain.back().kind || link.to != chain.back().path) chain.push_back({link.kind, link.to});
    }
    std::ranges::reverse(chain);
    return chain;
  }

 private:
  using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::bidirectionalS, boost::no_property, GraphEdge>;

  [[nodiscard]] std::optional<std::size_t> source_of(const CauseLink& link) const {
    if (!link.from_is_wait) return causes_.contains(link.from) ? std::optional<std::size_t>(0) : std::nullopt;
    const auto found = vertices_.find(link.from);
    return found == vertices_.end() ? std::nullopt : std::optional(found->second);
  }

  std::unordered_set<PathId> causes_;
  std::unordered_map<PathId, std::size_t> vertices_;
  Graph graph_;
  std::vector<double> distances_;
  std::vector<Graph::edge_descriptor> last_edges_;
};

}  // namespace

std::array<WaitChain, most_wait_kinds> heaviest_chains(std::span<const CauseLink> links,
                                                       std::span<const PathId> causes) {
  struct Arrival {
    double flow = 0;
    double largest_flow = 0;
    const CauseLink* largest = nullptr;
  };
  const CauseGraph graph(links, causes);
  std::array<std::map<std::uint32_t, Arrival>, most_wait_kinds> arrivals;
  for (const CauseLink& link : links) {
    const double flow = graph.flow(link);
    if (!(flow > 0)) continue;
    Arrival& arrival = arrivals.at(index(link.kind))[link.to];
    arrival.flow += flow;
    if (flow > arrival.largest_flow) arrival = {arrival.flow, flow, &link};
  }

  std::array<WaitChain, most_wait_kinds> chains;
  for (std::size_t kind = 0; kind < most_wait_kinds; ++kind) {
    const auto most = std::ranges::max_element(arrivals[kind], {}, [](const auto& entry) { return entry.second.flow; });
    if (most != arrivals[kind].end()) chains[kind] = graph.chain_through(*most->second.largest);
  }
  return chains;
}

}  // namespace scout::insight
