// Who waits for whom at the end of a run, and whether anyone could still release them.
#pragma once

#include <optional>

#include "model/definitions.hpp"
#include "model/last_state.hpp"

namespace scout::stuck {

/// One rank waits for another.
struct Link {
  Rank rank;
  const Operation* operation = nullptr;  ///< null in MPI_Finalize
  Rank awaited;
  std::vector<Rank> company;  ///< all that wait for the same thing in the same place, ascending
  bool was_passed = false;    ///< whether the awaited rank has made as many collective calls, and gone on
};

/// It has a cycle, or absent ranks, or else only calls of which the trace does not tell why they last. If all ranks are
/// absent, none is blocked.
struct Blockage {
  std::vector<Link> links;    ///< the cycle; or one that ends at the first of `absent`
  std::vector<Rank> absent;   ///< that never came
  std::vector<Rank> blocked;  ///< all that wait, ascending
};

/// Time and memory are linear in the ranks, their pending operations and the members of their communicators.
class WaitGraph {
 public:
  /// Lets the pending receives of `run` take their messages from its backlogs.
  WaitGraph(RunEnd& run, const Definitions& definitions, const Dimensions& dimensions);

  [[nodiscard]] std::optional<Blockage> find_blockage() const;

 private:
  struct Edge {
    std::uint32_t to;
    const Operation* operation = nullptr;
  };
  /// A rank; or after those a hub, which stands for some members of a communicator, so that all can wait for all.
  struct Node {
    std::vector<Edge> edges = {};
    bool needs_all = true;
    bool is_certain = true;
    bool is_met = false;  ///< all that its call is known to need has come
  };
  /// A collective that a rank has begun.
  struct Turn {
    Rank rank;
    std::uint64_t number;
    const Operation* operation;
  };
  using Turns = std::vector<Turn>;
  enum class Evidence : std::uint8_t { proof, long_wait, long_wait_in_finalize };
  enum class Role : std::uint8_t { free, waiting, absent };

  [[nodiscard]] std::vector<const Operation*> unmet_receives(Rank rank);
  [[nodiscard]] std::vector<const Operation*> unmet_sends(Rank rank) const;
  void add_messages(Rank rank, std::vector<const Operation*> unmet);
  void add_collectives();
  void add_collective(CommId comm, const Turns& turns, const std::map<std::uint32_t, std::uint64_t>& pending);
  void add_finalize();
  void add_lacking_progress(Rank rank);
  std::uint32_t add_hub(Node hub);
  std::uint32_t any_member(CommId comm);
  [[nodiscard]] bool differ(const Turn& one, const Turn& other) const;

  [[nodiscard]] double waited(Rank rank) const;
  [[nodiscard]] double long_for(Rank rank) const;
  [[nodiscard]] Role role_of(Rank rank, Evidence evidence) const;
  [[nodiscard]] std::vector<bool> find_blocked(const std::vector<Role>& roles) const;
  [[nodiscard]] std::optional<Blockage> find_blockage(Evidence evidence) const;
  void find_absent(std::vector<std::uint32_t> queue, const std::vector<Role>& roles,
                   const std::vector<bool>& is_blocked, Blockage& blockage) const;
  [[nodiscard]] std::vector<Link> find_cycle(Rank start, const std::vector<bool>& is_blocked) const;
  void add_company(Blockage& blockage) const;
  [[nodiscard]] std::optional<Blockage> find_endless_calls() const;
  [[nodiscard]] std::optional<Blockage> find_sleepers() const;

  RunEnd& run_;
  const Definitions& definitions_;
  const Dimensions& dimensions_;
  std::size_t ranks_ = run_.ranks.size();
  std::vector<Node> nodes_;
  std::map<std::uint32_t, std::uint32_t> any_member_hubs_;  ///< by communicator
  double horizon_ = 0;                                      ///< until when waiting counts
  double silence_ = 0;                                      ///< for how long before that all ranks slept in MPI
  double long_ = 0;                                         ///< a wait that lateness does not explain
};

}  // namespace scout::stuck
