// Text for people.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scout/ids.hpp"

namespace scout {

/// Valid UTF-8 that no terminal acts on and that XML allows: anything else is spelled `\xNN`. Every name that is read
/// from a file passes through here once, so writers need to escape only their own markup.
std::string printable(std::string_view bytes);

/// Three digits and a unit, such as "12.3 ms".
std::string format_seconds(double seconds);
/// Such as "1.50 GB".
std::string format_bytes(double bytes);
/// A share of 1, such as "41%" or "0.3%".
std::string format_percent(double share);
/// Such as "1 event" or "1,200 events".
std::string format_count(std::uint64_t count, std::string_view noun);

struct RankRange {
  Rank first;
  Rank last;  ///< inclusive
};

/// The ranks that are chosen, of all by number.
std::vector<RankRange> rank_ranges(const std::vector<bool>& is_chosen);
/// Such as "rank 3" or "ranks 0-3, 8". A long list is cut short.
std::string format_ranks(std::span<const RankRange> ranges);

}  // namespace scout
