#include "analyzer/sweep/sweep.hpp"

#include <fmt/core.h>

namespace scout {
namespace {

/// A step to another process costs as much as hundreds within one. That pays if many locations move side by side, and
/// it is needed if one process could not hold them all.
bool should_spread(std::uint64_t nodes, std::size_t locations) {
  constexpr std::uint64_t small = 1 << 16;
  constexpr std::uint64_t large = 1 << 25;
  constexpr std::size_t many_locations = 256;
  return nodes > large || (nodes > small && locations >= many_locations);
}

}  // namespace

Sweep::Sweep(const Context& context, std::uint64_t nodes)
    : context_(context),
      exchange_(context.exchange),
      nodes_(exchange_.all_reduce(nodes, add_up)),
      is_spread_(context.options.sweep_placement == SweepPlacement::automatic
                     ? should_spread(nodes_, context.definitions.streams.size())
                     : context.options.sweep_placement == SweepPlacement::spread) {}

std::pair<LocationId, std::size_t> Sweep::extent() const {
  const std::vector<LocationId>& firsts = context_.partition.first_locations;
  if (!is_spread_) return {LocationId{0}, exchange_.is_first() ? firsts.back().index() : 0};
  return {firsts[self()], firsts[self() + exchange_.threads()] - firsts[self()]};
}

void Sweep::note_balance(std::uint64_t held) const {
  if (exchange_.processes() == 1) return;
  struct Balance {
    std::uint64_t largest;
    std::uint64_t sum;
  };
  const Balance shares = exchange_.reduce(Balance{held, held}, [](Balance& all, Balance more) {
    all = {std::max(all.largest, more.largest), all.sum + more.sum};
  });
  if (shares.sum == 0) return;
  const double largest = static_cast<double>(shares.largest) / static_cast<double>(shares.sum);
  context_.progress.note(
      exchange_, fmt::format("sweep {}, largest share {:.1f}%", is_spread_ ? "spread" : "gathered", 100 * largest));
}

}  // namespace scout
