// From the options and the program's measurement switch to the intervals of the focus.
#pragma once

#include "analyzer/focus/survey.hpp"
#include "analyzer/match/match.hpp"
#include "insight/lookup.hpp"

namespace scout {

/// All workers have the same, and throw the same `Error` if the focus selects nothing.
class Selection {
 public:
  explicit Selection(const Context& context);

  /// At first a guess that needs no reading. It is right for a focus by time, and for none.
  [[nodiscard]] const Intervals& intervals() const { return intervals_; }
  /// The function whose visits a survey must have, if any.
  [[nodiscard]] const CodePattern* watched() const { return watched_ ? &*watched_ : nullptr; }

  /// All workers call it together, each with the surveys of its locations.
  void settle(ByLocation<Survey> surveys);
  /// Adds the bounds of the run, the focus and its part.
  void describe(const Overview& overview, Summary& summary) const;

 private:
  [[nodiscard]] Interval by_time(Interval run) const;
  [[noreturn]] void refuse(const std::string& reason) const;
  [[nodiscard]] std::string span_of(Interval interval) const;

  const Context& context_;
  const Focus& focus_ = context_.options.focus;
  std::optional<CodePattern> watched_;
  Interval run_;
  Intervals intervals_{Interval()};
  bool has_switch_ = false;
  bool is_switched_ = false;
};

}  // namespace scout
