// The directory that an analysis or an examination writes to.
#pragma once

#include <filesystem>
#include <list>
#include <string>
#include <vector>

#include "io/output.hpp"

namespace scout {

/// While it exists, no other scout can write results there.
class ResultDirectory {
 public:
  /// Creates the directory if need be. Throws if it cannot be written, or is in use.
  explicit ResultDirectory(std::filesystem::path directory);
  ResultDirectory(const ResultDirectory&) = delete;
  ResultDirectory& operator=(const ResultDirectory&) = delete;
  ~ResultDirectory();

  /// Why the result of this name cannot be written; empty if it can.
  [[nodiscard]] std::string why_kept(const std::string& name) const;
  const Draft& draft(const std::string& name);
  /// Gives all drafts their names, the report last, and returns those.
  std::vector<std::string> publish();

  /// Moves scout's results to `scout.previous`, so that none can pass for that of a new analysis.
  void set_aside_earlier_results() const;
  /// For when whole new ones have taken their place.
  void discard_earlier_results() const;

  /// Safe in a signal handler.
  static void abandon();

 private:
  void lock();

  std::filesystem::path directory_;
  std::filesystem::path lock_file_;
  int lock_ = -1;
  std::list<Draft> drafts_;
};

}  // namespace scout
