#include "analyzer/sweep/sweep.hpp"

namespace scout {
namespace {

/// A step to another worker costs as much as hundreds within one. That pays only if many ranks move side by side.
bool should_spread(const Context& context, std::uint64_t nodes) {
  constexpr std::uint64_t small = 1 << 16;
  constexpr std::size_t many_ranks = 256;
  const SweepPlacement wanted = context.options.sweep_placement;
  if (wanted != SweepPlacement::automatic) return wanted == SweepPlacement::spread;
  return nodes > small && context.definitions.system.processes.size() >= many_ranks;
}

}  // namespace

SweepPlan::SweepPlan(const Context& context, std::uint64_t nodes)
    : context(context),
      nodes_(context.exchange.all_reduce(nodes, add_up)),
      is_spread_(context.exchange.size() > 1 && should_spread(context, nodes_)) {
  if (context.exchange.size() > 1)
    context.progress.note(context.exchange, is_spread_ ? "sweep spread" : "sweep gathered");
}

}  // namespace scout
