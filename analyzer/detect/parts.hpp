// The parts of the detection, one for each family of patterns. Each adds its waits to the report.
#pragma once

#include "analyzer/detect/detect.hpp"

namespace scout {

struct Detection {
  void list(const ListedWait& wait) const {
    if (listed != nullptr && wait.wait > 0) listed->push_back(wait);
  }
  /// Charges a wait that no point will tell.
  void add(const ListedWait& wait) const {
    report.add(describe(wait.kind).metric.id, wait.path, wait.location, wait.wait);
    list(wait);
  }
  /// Charges a wait in an epoch, and keeps it for the causes.
  void add(const SettledWait& wait, const Call& call) const {
    add({wait.kind, call.path, wait.waiter.location, wait.cause.location, call.enter, wait.wait});
    if (context.mask().traces(wait.kind)) settled_waits.push_back(wait);
  }

  const Context& context;
  const LocalTrace& trace;
  const Matches& matches;
  LocalReport& report;
  Column<SettledWait>& settled_waits;
  Column<ListedWait>* listed;  ///< if they are wanted
};

/// The waits for messages and for non-blocking collectives.
void detect_pairwise(const Detection& detection, Rank rank, const Thread& thread);

/// Takes a thread's settled waits, sorted by position, and charges the hidden part of each call. Returns those that
/// become points. A hidden one then stands for all the waiting of its call, and lies at its last position.
std::span<SettledWait> detect_hidden(const Detection& detection, Rank rank, const Thread& thread,
                                     std::span<SettledWait> waits);

/// Returns the points of forks and barriers, by thread and position.
std::vector<Slice<SyncPoint>> detect_in_teams(const TracedProcess& process, const Threading& threading,
                                              LocalReport& report);
SerialCode find_serial_code(const Thread& master, const Threading& threading, Column<Stretch>& stretches);

void detect_lock_contention(const Detection& detection, const TracedProcess& process, const Threading& threading);

/// For all processes at once, since windows need an exchange of their own.
void detect_in_windows(const Detection& detection);

}  // namespace scout
