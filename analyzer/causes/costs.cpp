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

std::size_t Costs::open_row(CellKey account) {
  if ((accounts_.size() + 1) * paths_ > pool_.size()) empty_pool();
  accounts_.push_back(account);
  return rows_[account] = (accounts_.size() - 1) * paths_;
}

void Costs::empty_pool() {
  for (const std::size_t slot : used_) {
    const Fixed sum = std::exchange(pool_[slot], {});
    const CellKey account = accounts_[slot / paths_];
    const PathId path{slot % paths_};
    std::size_t metric = account.metric();
    if (metric >= metric_count) {
      const auto kind = static_cast<WaitKind>(metric - metric_count);
      links_[link_key(path, false, account.path(), kind)] += sum;
      metric = index(describe(kind).short_term);
    }
    cells_[{metric, path, account.location()}] += sum;
  }
  used_.clear();
  accounts_.clear();
  rows_.clear();
}

std::vector<CauseLink> Costs::settle(const Context& context, Share& share) && {
  empty_pool();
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
      share.values[cell.metric()].push_back({cell.path(), cell.location(), ticks.value() / ticks_per_second});
  }
  std::vector<LinkCost> strongest;
  for (const auto& [link, ticks] : own.links_) strongest.push_back({link, ticks});
  keep_strongest(strongest);
  strongest = exchange.reduce(strongest, [](auto& all, const auto& more) {
    all.insert(all.end(), more.begin(), more.end());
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
