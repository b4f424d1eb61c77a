// A late sender is in wrong order if a message that was sent before the awaited one is received after it.
#pragma once

#include <algorithm>
#include <vector>

#include "scout/ids.hpp"

namespace scout {

/// The receives that a thread completes after some call. Only those that were sent earlier than all before them matter.
class LaterReceives {
 public:
  struct Entry {
    Ticks sent;
    Ticks received;
    LocationId sender;
  };

  /// Takes them from the last to the first.
  void prepend(const Entry& receive) {
    while (!stack_.empty() && stack_.back().sent >= receive.sent) stack_.pop_back();
    stack_.push_back(receive);
  }
  [[nodiscard]] const Entry* first_sent_before(Ticks time) const {
    const auto after = std::ranges::partition_point(stack_, [&](const Entry& entry) { return entry.sent < time; });
    return after == stack_.begin() ? nullptr : &after[-1];
  }

 private:
  std::vector<Entry> stack_;  ///< the first on top
};

}  // namespace scout
