// Chooses the waits that the timeline shows closely. That must happen before the root causes are known.
#pragma once

#include <vector>

#include "analyzer/match/match.hpp"

namespace scout::views {

/// The few ranks that wait least. Others wait for them at first hand, so findings tend to blame them.
struct BusiestRanks {
  struct Entry {
    Ticks waiting = 0;
    Rank rank;

    auto operator<=>(const Entry&) const = default;  // NOLINT(modernize-use-nullptr): a fault of clang-tidy 14
  };

  static BusiestRanks of(const Context& context, const LocalTrace& trace, const Matches& matches);
  void merge(const BusiestRanks& other);

  std::size_t most = 0;
  std::vector<Entry> entries;
};

struct WaitInstance {
  Ticks begin = 0;
  Ticks wait = 0;
  Rank rank;
  Rank cause;
  PathId path;
  WaitKind kind{};
  bool is_for_busiest = false;
};

/// Waits of master threads for other ranks. A place is a call path, and whom it waits for if that is one of the
/// busiest. Each rank adds only its worst wait of each place, so that no single place fills the list.
struct WorstWaits {
  static WorstWaits of(const Context& context, const LocalTrace& trace, const Matches& matches,
                       const BusiestRanks& busiest);
  void merge(const WorstWaits& other);
  /// Worst first: the worst of each of the first few places, and then the worst of all.
  [[nodiscard]] std::vector<WaitInstance> chosen() const;

  std::vector<WaitInstance> candidates;
};

}  // namespace scout::views
