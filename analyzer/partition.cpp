#include "analyzer/partition.hpp"

#include <numeric>

#include "io/otf2/archive.hpp"

namespace scout {
namespace {

std::vector<std::uint64_t> measure_files(Exchange& exchange, const std::filesystem::path& anchor,
                                         std::span<const Stream> streams) {
  const auto bound = [&](std::size_t worker) { return streams.size() * worker / exchange.size(); };
  std::vector<std::uint64_t> sizes;
  for (std::size_t location = bound(exchange.self()); location < bound(exchange.self() + 1); ++location) {
    std::error_code missing;
    const std::uint64_t size = std::filesystem::file_size(event_file(anchor, streams[location]), missing);
    sizes.push_back(missing ? 0 : size);
  }
  return exchange.reduce(sizes, concatenate);
}

/// Fills one worker after the other up to `capacity`, and leaves no worker idle while there are ranks to spare.
std::vector<WorkerId> fill(const std::vector<std::uint64_t>& loads, std::uint64_t capacity, std::uint32_t workers) {
  std::vector<WorkerId> owners;
  owners.reserve(loads.size());
  WorkerId worker{0};
  for (std::uint64_t filled = 0; const std::uint64_t load : loads) {
    const bool must_move_on = worker + loads.size() - owners.size() < workers;
    if (filled > 0 && (filled + load > capacity || must_move_on)) {
      ++worker;
      filled = 0;
    }
    filled += load;
    owners.push_back(worker);
  }
  return owners;
}

std::vector<WorkerId> balance(const std::vector<std::uint64_t>& loads, const Exchange& exchange) {
  const std::uint32_t workers = exchange.size();
  if (loads.size() <= workers) {  // spread over the processes first
    std::vector<WorkerId> owners;
    for (std::size_t rank = 0; rank < loads.size(); ++rank) owners.emplace_back(rank * workers / loads.size());
    return owners;
  }
  std::uint64_t too_small = std::ranges::max(loads) - 1;
  std::uint64_t enough = std::reduce(loads.begin(), loads.end());
  while (too_small + 1 < enough) {
    const std::uint64_t capacity = std::midpoint(too_small, enough);
    (fill(loads, capacity, workers).back() < workers ? enough : too_small) = capacity;
  }
  return fill(loads, enough, workers);
}

}  // namespace

std::shared_ptr<const Partition> Partition::of(Exchange& exchange, const std::filesystem::path& anchor,
                                               const Definitions& definitions) {
  std::vector<std::uint64_t> sizes = measure_files(exchange, anchor, definitions.streams);
  return exchange.broadcast<Partition>([&] {
    constexpr std::uint64_t cost_of_opening = 4096;  // in bytes that could be read meanwhile
    const System& system = definitions.system;
    std::vector<std::uint64_t> loads(system.processes.size());
    for (std::size_t location = 0; location < sizes.size(); ++location) {
      loads[system.locations[location].rank] += sizes[location] + cost_of_opening;
    }
    Partition partition{std::move(sizes), balance(loads, exchange), {}, {}};
    for (Rank rank{0}; rank <= loads.size(); ++rank) {
      const bool is_past = rank == loads.size();
      const std::size_t workers_so_far = (is_past ? exchange.size() : partition.owners[rank].index()) + 1;
      partition.first_ranks.resize(workers_so_far, rank);
      partition.first_locations.resize(
          workers_so_far, is_past ? LocationId{system.locations.size()} : system.processes[rank].first_location);
    }
    return partition;
  });
}

}  // namespace scout
