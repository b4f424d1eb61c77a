// What the replay of one location gives, in that location's own terms.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "analyzer/focus/survey.hpp"
#include "analyzer/replay/bar_log.hpp"
#include "model/devices.hpp"
#include "model/records.hpp"
#include "scout/metrics.hpp"

namespace scout {

/// Where a thread's outermost calls are attached to the call tree. It may lie on another thread, so it is looked up
/// after the replay.
enum class Attachment : std::uint8_t {
  none,
  tasks,
  threads,
  master_path,  ///< a local path of the process's master
  team,         ///< the fork of one of this thread's memberships
};

/// A node of a thread's own call tree: a call path, or an attachment.
struct LocalNode {
  LocalPath parent;
  /// A region, where those past the definitions are the thread's `created_regions`; or the attachment's index.
  std::uint32_t region;
  Attachment attachment;
};

/// A part of the profile. Times are in ticks.
struct Amount {
  LocalPath path;
  std::uint32_t metric;
  double value;
};

/// A start or an end of a request whose other part may be on another thread.
struct UnpairedRequest {
  enum class Type : std::uint8_t { send, receive, collective };
  enum class Event : std::uint8_t { start, completion, cancellation };

  Ticks time;  ///< the run's own, which keeps its order outside the focus too
  std::uint64_t id;
  std::uint32_t row;  ///< in the table of its type; for the completion of a send, its position
  Type type;
  Event event;
};

struct Replayed {
  Thread thread;
  Slice<LocalNode> nodes;  ///< by local path
  std::vector<Region> created_regions;
  bool has_program_root = false;  ///< which is then local path 1
  Slice<Amount> amounts;
  MpiRecords mpi;
  Slice<UnpairedRequest> unpaired_requests;
  ThreadRecords records;
  Survey survey;
  std::unique_ptr<DeviceRecords> devices;  ///< if it has any
};

/// The columns that one thread of the analysis replays into, location after location.
struct ReplayColumns {
  Column<CallRow> calls;
  Column<PositionBlock> blocks;
  Column<timeline::Word> timeline;
  Column<Ticks> totals;
  Column<Volume> volumes;
  Column<PollTime> poll_times;
  BarLog bars;
  Column<Position> focus_edges;
  Column<LocalNode> nodes;
  Column<Amount> amounts;
  Column<Link> links;
  Column<Send> sends;
  Column<Receive> receives;
  Column<Collective> collectives;
  Column<Probe> probes;
  Column<Position> blind_receives;
  Column<WindowRecord> window_records;
  Column<UnpairedRequest> unpaired_requests;
  Column<Membership> memberships;
  Column<Fork> forks;
  Column<Barrier> barriers;
  Column<TaskRun> task_runs;
  Column<LockRecord> locks;
  Column<StreamRecord> stream_records;
  Column<DeviceCall> device_calls;
};

/// The index of the next row.
inline std::uint32_t next_row(const auto& table) { return static_cast<std::uint32_t>(table.size()); }

}  // namespace scout
