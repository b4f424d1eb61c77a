#include "analyzer/views/pair_sums.hpp"

namespace scout::views {

void PairAdder::end_row(std::uint32_t next_rank) {
  row_.drain([&](std::uint32_t column, Sum sum) {
    sums_.pairs.push_back({row_number_, column, sum.amount, sum.count});
  });
  if (sums_.pairs.size() > PairSums::most_pairs) {
    // The last of the wider rows may go on with the next rank.
    PairAdder wider(ranks_, sums_.rank_shift + 1);
    wider.add_all(sums_);
    *this = std::move(wider);
    return turn_to(next_rank);
  }
  row_number_ = next_rank >> sums_.rank_shift;
}

void PairAdder::add_all(const PairSums& finer) {
  for (const auto [row, column, amount, count] : finer.pairs) {
    turn_to(row << finer.rank_shift);
    add(column << finer.rank_shift, amount, count);
  }
}

PairSums PairAdder::finish() && {
  turn_to(absent);
  return std::move(sums_);
}

void PairAdder::merge(PairSums& all, const PairSums& later, std::size_t ranks) {
  PairAdder both(ranks, std::max(all.rank_shift, later.rank_shift));
  both.add_all(all);
  both.add_all(later);
  all = std::move(both).finish();
}

}  // namespace scout::views
