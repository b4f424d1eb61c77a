// The communication matrix.
#include "io/html/data.hpp"
#include "model/leb128.hpp"

namespace scout::html {
namespace {

Json pairs_json(Block& block, const PairSums& sums) {
  leb128::Writer numbers;
  for (std::uint32_t last_row = 0; const auto [row, column, amount, count] : sums.pairs) {
    for (const std::uint64_t number :
         {std::uint64_t{row - std::exchange(last_row, row)}, std::uint64_t{column}, amount, count})
      numbers.put(number);
  }
  return {
      {"ranksEach", 1U << sums.rank_shift}, {"count", sums.pairs.size()}, {"numbers", block.bytes(numbers.bytes())}};
}

}  // namespace

void add_matrix(Json& page, Block& block, const Views& views) {
  page["matrix"] = {{"tick", 1 / views.ticks_per_second},
                    {"messages", pairs_json(block, views.messages)},
                    {"waiting", pairs_json(block, views.waiting)}};
}

}  // namespace scout::html
