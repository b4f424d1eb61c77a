// The numbers that name things. Each kind has a type of its own, so that a rank is never taken for a location.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>

namespace scout {

/// A time or a duration, in the units of the trace's timer. Times count from the trace's global offset.
using Ticks = std::int64_t;

/// A dense index. It reads as a number anywhere, but is made from one only on purpose.
template <class Tag>
class Id {
 public:
  /// An id that names nothing.
  constexpr Id() = default;
  constexpr explicit Id(std::integral auto index) : index_(static_cast<std::uint32_t>(index)) {}

  constexpr operator std::uint32_t() const { return index_; }
  explicit operator bool() const = delete;  // id 0 is valid
  [[nodiscard]] constexpr bool valid() const { return index_ != none; }
  [[nodiscard]] constexpr std::uint32_t index() const { return index_; }
  constexpr Id& operator++() { return ++index_, *this; }

  friend std::size_t hash_value(Id id) { return id.index_; }

 private:
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t index_ = none;
};

using Rank = Id<struct RankTag>;            ///< a traced process: its rank in the MPI world
using LocationId = Id<struct LocationTag>;  ///< a thread or an accelerator stream, counted by rank, then by thread
using RegionId = Id<struct RegionTag>;      ///< a function or another piece of code
using PathId = Id<struct PathTag>;          ///< a call path
using NodeId = Id<struct NodeTag>;          ///< a machine, a rack or a node of the system tree
using CommId = Id<struct CommunicatorTag>;  ///< an MPI communicator
using WorkerId = Id<struct WorkerTag>;      ///< a thread of the analysis, counted across its processes

}  // namespace scout

template <class Tag>
struct std::hash<scout::Id<Tag>> {
  std::size_t operator()(scout::Id<Tag> id) const noexcept { return id.index(); }
};
