// What all parts of the replay of one location work on.
#pragma once

#include "analyzer/replay/call_stack.hpp"
#include "io/otf2/events.hpp"

namespace scout {

struct ReplayContext {
  ReplayContext(const Definitions& all, const otf2::LocalDefinitions& own, LocationId id, ReplayColumns& tables,
                DefectLog& log, PatternMask patterns, const CodePattern* watched)
      : stack(all, tables, patterns, watched),
        definitions(all),
        local(own),
        columns(tables),
        defects(log),
        mask(patterns),
        location(id),
        rank(all.system.locations[id].rank) {}

  [[gnu::cold, gnu::noinline]] void note(DefectKind kind, Ticks now) const { defects.note(kind, location, now); }
  /// The time of a record, from the Enter of its call.
  [[nodiscard]] Ticks offset(Ticks now) const { return now - stack.top().enter; }
  /// Of the current record.
  [[nodiscard]] Ticks run_time(Ticks now) const { return now + skipped; }

  CallStack stack;
  const Definitions& definitions;
  const otf2::LocalDefinitions& local;
  ReplayColumns& columns;
  DefectLog& defects;
  PatternMask mask;
  LocationId location;
  Rank rank;
  Ticks skipped = 0;
};

}  // namespace scout
