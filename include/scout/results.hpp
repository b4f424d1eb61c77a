// The directory that an analysis writes to.
#pragma once

#include <filesystem>
#include <list>
#include <string>
#include <vector>

#include "scout/output.hpp"

namespace scout {

/// While it exists, no other analysis can write there. Whatever has a result's name belongs to the trace as it is now:
/// earlier results wait in `scout.previous` until whole new ones have taken their place.
class ResultDirectory {
 public:
  /// Creates the directory if need be. Throws if it cannot be written, or is in use.
  explicit ResultDirectory(std::filesystem::path directory);
  ResultDirectory(const ResultDirectory&) = delete;
  ResultDirectory& operator=(const ResultDirectory&) = delete;
  ~ResultDirectory();

  const Draft& draft(const std::string& name);
  /// Gives all drafts their names, the first one last, and returns those. Earlier results outlive a partial one.
  std::vector<std::string> publish(bool is_partial);

  /// Safe in a signal handler.
  static void abandon();

 private:
  void lock();
  void set_aside_earlier_results() const;

  std::filesystem::path directory_;
  std::filesystem::path lock_file_;
  int lock_ = -1;
  std::list<Draft> drafts_;
};

}  // namespace scout
