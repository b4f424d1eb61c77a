// How a trace of `scout run` tells what its threads were doing when the run was cut short: in ParameterString records
// with attributes, at the time when each was last seen to run. docs/deadlocks.md describes them.
#pragma once

#include <array>

namespace scout::otf2::last_state {

/// A parameter: an operation that had not ended. Its values are in the order of `stuck::Operation::Kind`.
inline constexpr const char* pending = "SCOUT::PENDING";
inline constexpr std::array operations{"send", "receive", "probe", "collective"};
// Its attributes. One that is missing stands for any, or none.
inline constexpr const char* communicator = "SCOUT::COMMUNICATOR";
inline constexpr const char* peer = "SCOUT::PEER";  ///< or the root
inline constexpr const char* tag = "SCOUT::TAG";
inline constexpr const char* started_by = "SCOUT::STARTED_BY";  ///< the call, if it was a non-blocking one
inline constexpr const char* awaited = "SCOUT::AWAITED";

/// A parameter that follows those, with its values.
inline constexpr const char* state = "SCOUT::LAST_STATE";
inline constexpr const char* in_call = "call";
inline constexpr const char* polling = "polls";
inline constexpr const char* computing = "code";
/// Its attribute, if the run ended by a failure of its own.
inline constexpr const char* failed = "SCOUT::FAILED";

}  // namespace scout::otf2::last_state
