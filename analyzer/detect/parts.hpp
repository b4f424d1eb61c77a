// The parts of the detection, one for each family of patterns. Each adds its waits to the report.
#pragma once

#include "analyzer/detect/detect.hpp"

namespace scout {

struct Detection {
  void add(const UntracedWait& wait) const {
    report.add(describe(wait.kind).metric.id, wait.path, wait.location, wait.wait);
    if (untraced != nullptr) untraced->push_back(wait);
  }

  const Context& context;
  const LocalTrace& trace;
  const Matches& matches;
  LocalReport& report;
  Column<UntracedWait>* untraced;  ///< if they are kept
};

/// The waits for messages and for non-blocking collectives.
void detect_pairwise(const Detection& detection, Rank rank, const Thread& thread);

/// Returns the points of forks and barriers, by thread and position.
std::vector<Slice<SyncPoint>> detect_in_teams(const TracedProcess& process, const Threading& threading,
                                              LocalReport& report);
SerialCode find_serial_code(const Thread& master, const Threading& threading, Column<Stretch>& stretches);

void detect_lock_contention(const Detection& detection, const TracedProcess& process, const Threading& threading);

/// For all processes at once, since windows need an exchange of their own.
void detect_in_windows(const Detection& detection);

}  // namespace scout
