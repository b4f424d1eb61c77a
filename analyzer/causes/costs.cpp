#include "analyzer/causes/costs.hpp"

namespace scout {
namespace {

struct CellCost {
  CellKey cell;
  Fixed ticks;
};

struct LinkCost {
  std::uint64_t link;
  Fixed ticks;
};

void keep_strongest(std::vector<LinkCost>& links) {
  constexpr std::size_t most = 4096;
  const auto end = links.begin() + static_cast<std::ptrdiff_t>(std::min(most, links.size()));
  std::ranges::partial_sort(links, end, {},
                            [](const LinkCost& cost) { return std::pair(-cost.ticks.value(), cost.link); });
  links.erase(end, links.end());
}

}  // namespace

Costs::Costs(std::size_t paths)
    : paths_(paths), pool_(std::min(1024 * paths, std::max<std::size_t>(16 * paths, 1 << 17))) {}

std::size_t Costs::open_row(CellKey target) {
  if ((targets_.size() + 1) * paths_ > pool_.size()) flush_to_cells_and_links();
  targets_.push_back(target);
  return rows_[target] = (targets_.size() - 1) * paths_;
}

void Costs::flush_to_cells_and_links() {
  for (const std::size_t slot : pool_.used()) {
    const Fixed sum = pool_[slot];
    const CellKey target = targets_[slot / paths_];
    const PathId path{slot % paths_};
    std::size_t metric = target.metric();
    if (metric >= first_link_target) {
      const auto kind = static_cast<WaitKind>(metric - first_link_target);
      links_[link_key(path, false, target.path(), kind)] += sum;
      metric = index(describe(kind).delays.short_term);
    }
    cells_[{metric, path, target.location()}] += sum;
  }
  pool_.clear();
  targets_.clear();
  rows_.clear();
}

std::vector<CauseLink> Costs::settle(const Context& context, Values& values) && {
  flush_to_cells_and_links();
  Exchange& exchange = context.exchange;
  Costs own(0);
  Mailbox<CellCost, LinkCost> mail(exchange,
                                   Overloaded{[&](const CellCost& cost) { own.cells_[cost.cell] += cost.ticks; },
                                              [&](const LinkCost& cost) { own.links_[cost.link] += cost.ticks; }});
  // Keys that come in the order of one table fill another unevenly, unless it has its full size from the start.
  own.cells_.reserve(cells_.size());
  for (const auto& [cell, ticks] : cells_) mail.post(context.owner(cell.location()), CellCost{cell, ticks});
  for (const auto& [link, ticks] : links_) mail.post(WorkerId{(link >> 32) % exchange.size()}, LinkCost{link, ticks});
  mail.finish();

  const double ticks_per_second = context.definitions.ticks_per_second;
  for (const auto& [cell, ticks] : own.cells_) {
    if (!ticks.is_zero())
      values[cell.metric()].push_back({cell.path(), cell.location(), ticks.value() / ticks_per_second});
  }
  std::vector<LinkCost> strongest;
  for (const auto& [link, ticks] : own.links_) strongest.push_back({link, ticks});
  keep_strongest(strongest);
  strongest = exchange.reduce(strongest, [](auto& all, const auto& more) {
    concatenate(all, more);
    keep_strongest(all);
  });

  std::vector<CauseLink> links;
  links.reserve(strongest.size());
  for (const auto& [link, ticks] : strongest) {
    links.push_back({PathId{link >> 32}, (link & 1) != 0, PathId{(link & 0xffffffff) >> 8},
                     static_cast<WaitKind>((link & 0xff) >> 1), ticks.value() / ticks_per_second});
  }
  return links;
}

}  // namespace scout
