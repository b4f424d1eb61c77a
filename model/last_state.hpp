// What the ranks were doing when a run was cut short. Times are in seconds, and ranks are those of the world.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <tuple>
#include <vector>

#include "scout/ids.hpp"

namespace scout::stuck {

inline constexpr std::uint32_t any_tag = std::numeric_limits<std::uint32_t>::max();

/// One that had begun, and not ended.
struct Operation {
  enum class Kind : std::uint8_t { send, receive, probe, collective } kind;
  bool is_awaited = true;  ///< by the last call of its rank
  CommId comm = {};        ///< not valid for any
  Rank peer = {};          ///< or the root; not valid for any, or none
  std::uint32_t tag = any_tag;
  RegionId started_by = {};  ///< not valid in a blocking call
};

struct LastState {
  enum class Kind : std::uint8_t {
    unknown,
    computing,
    in_call,
    polling,
    aborting,
    finalizing,
    finished,
  };

  Kind kind = Kind::unknown;
  PathId path;
  double since = 0;
  double last_seen = 0;                              ///< when it was last known to run
  double longest_wait = 0;                           ///< before that state
  bool awaits_any = false;                           ///< whether one of its awaited operations would end the wait
  bool is_certain = true;                            ///< that nothing but those can
  std::vector<Operation> operations;                 ///< in the order of their starts
  std::map<std::size_t, std::uint64_t> collectives;  ///< how many have ended, by communicator
};

/// The receiver, the sender, the communicator and the tag.
using Channel = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t, std::uint32_t>;

/// The messages of a channel that were sent and not received.
struct Backlog {
  static constexpr std::uint64_t blocks = std::numeric_limits<std::uint64_t>::max();

  void merge(const Backlog& other) {
    messages += other.messages;
    bytes = std::max(bytes, other.bytes);
  }

  std::int64_t messages = 0;
  std::uint64_t bytes = 0;  ///< of the last; `blocks` if its send is known to
};

struct RunEnd {
  std::vector<LastState> ranks;
  std::map<Channel, Backlog> backlogs;
  double begin = 0;
  double end = 0;
  bool has_failed = false;  ///< and was not stopped from outside
  bool is_timed = false;    ///< whether the trace goes on until the run was ended, which only those of `scout run` do
};

}  // namespace scout::stuck
