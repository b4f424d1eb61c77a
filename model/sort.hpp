#pragma once

#include <boost/sort/pdqsort/pdqsort.hpp>

namespace scout {

/// In place, and quick on rows that are nearly in order, as most tables are.
void sort_by(auto&& rows, auto key) {
  const auto is_less = [&](const auto& a, const auto& b) { return key(a) < key(b); };
  if (!std::is_sorted(rows.begin(), rows.end(), is_less))
    boost::sort::pdqsort_branchless(rows.begin(), rows.end(), is_less);
}

}  // namespace scout
