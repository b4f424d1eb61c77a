// Which worker owns which ranks.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "analyzer/comm/exchange.hpp"
#include "model/definitions.hpp"

namespace scout {

/// Each worker owns a contiguous range of ranks, which may be empty, with all their locations.
struct Partition {
  /// Balances the ranges by the size of their event files.
  static std::shared_ptr<const Partition> of(Exchange& exchange, const std::filesystem::path& anchor,
                                             const Definitions& definitions);

  std::vector<std::uint64_t> file_sizes;    ///< by location
  std::vector<WorkerId> owners;             ///< by rank
  std::vector<Rank> first_ranks;            ///< by worker, and one past the last
  std::vector<LocationId> first_locations;  ///< likewise
};

}  // namespace scout
