// The stages that prepare the page's views of the trace. Each runs just before the tables that it reads are used up.
#pragma once

#include "analyzer/causes/causes.hpp"
#include "model/views.hpp"

namespace scout {

/// Rows of a master thread that the page shows as single calls.
struct DetailRange {
  Rank rank;
  Stretch rows;
};

struct DetailChoice {
  std::vector<DetailRange> ranges;
  Details details;  ///< so far, its waits and messages
};

/// The communication matrix, as yet without waiting.
MatrixRows<Flow> count_messages(const Context& context, const LocalTrace& trace, const ByRank<MpiRecords>& mpi);

/// Chooses the waits that the page shows closely, and keeps the messages around them.
DetailChoice choose_details(const Context& context, const LocalTrace& trace, const Matches& matches);

/// The first worker gets the views.
Views draw_views(const Context& context, const LocalTrace& trace, const Overview& overview, const Waits& waits,
                 const CriticalPath& critical_path, MatrixRows<Flow> matrix, DetailChoice choice);

}  // namespace scout
