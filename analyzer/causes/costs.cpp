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
    : width_(paths / block_size + 1),
      directories_(std::min(4096 * width_, std::max<std::size_t>(16 * width_, 1 << 20))) {}

std::size_t Costs::open_row(CellKey target) {
  constexpr std::size_t most_blocks = 1 << 16;
  if ((targets_.size() + 1) * width_ > directories_.size() || blocks_.size() > most_blocks) flush_to_cells_and_links();
  targets_.push_back(target);
  return *rows_.find_or_add(hash_value(target)).first = static_cast<std::uint32_t>((targets_.size() - 1) * width_);
}

std::uint32_t Costs::add_block(const std::uint32_t* entry) {
  entries_.push_back(static_cast<std::size_t>(entry - directories_.data()));
  blocks_.push_back({});
  return static_cast<std::uint32_t>(blocks_.size());
}

void Costs::flush_to_cells_and_links() {
  for (std::size_t block = 0; const std::size_t entry : entries_) {
    directories_[entry] = 0;
    const CellKey target = targets_[entry / width_];
    for (PathId path{entry % width_ * block_size}; const Fixed sum : blocks_[block++]) {
      if (!sum.is_zero()) add_sum(target, path, sum);
      ++path;
    }
  }
  blocks_.clear();
  entries_.clear();
  for (const CellKey target : targets_) rows_.take(hash_value(target));
  targets_.clear();
}

void Costs::add_sum(CellKey target, PathId path, Fixed sum) {
  std::size_t metric = target.metric();
  if (metric >= first_link_target) {
    const auto kind = static_cast<WaitKind>(metric - first_link_target);
    links_[link_key(path, false, target.path(), kind)] += sum;
    metric = index(describe(kind).delays.short_term);
  }
  cells_[{metric, path, target.location()}] += sum;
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
