// Looks up the values of a report by name.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/analysis.hpp"
#include "patterns/registry.hpp"

namespace scout::test {

class TraceBuilder;

/// The values of a metric that are not zero, by "path@rank", or by "path@rank.thread" for other threads than masters.
using Table = std::map<std::string, double>;

/// Call paths are spelled "main/solve/MPI_Recv". A metric or path that does not exist throws.
class Result {
 public:
  explicit Result(LocalAnalysis analysis) : analysis_(std::move(analysis)) {}
  explicit Result(Analysis analysis) : analysis_{std::move(analysis)} {}
  explicit Result(Report report);

  [[nodiscard]] double value(std::string_view metric, std::string_view path, Rank rank, unsigned thread = 0) const;
  /// The sum of all cells. That of an inclusive metric counts callees twice.
  [[nodiscard]] double total(std::string_view metric) const;
  [[nodiscard]] Table table(std::string_view metric) const;
  /// Whether that table is the expected one, but for rounding.
  [[nodiscard]] testing::AssertionResult has(std::string_view metric, const Table& expected) const;
  /// Whether the call tree and every metric of `expected` are the same here, to within a share of each value.
  [[nodiscard]] testing::AssertionResult agrees_with(const Result& expected, double tolerance = 1e-9) const;
  /// By id.
  [[nodiscard]] std::vector<std::string> paths() const;
  /// The counts of the defects that occurred, by name.
  [[nodiscard]] std::map<std::string, std::uint64_t> defects() const;

  [[nodiscard]] const Cells& cells(std::string_view metric) const;
  [[nodiscard]] const Dimensions& dimensions() const { return *analysis_.dimensions; }
  [[nodiscard]] const Summary& summary() const { return analysis_.summary; }
  [[nodiscard]] const LocalAnalysis& analysis() const { return analysis_; }

 private:
  LocalAnalysis analysis_;
};

/// Writes the trace to a temporary directory, and analyses it there.
Result analyze(const TraceBuilder& trace, const Options& options = {}, unsigned threads = 1);

}  // namespace scout::test
