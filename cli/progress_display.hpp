// Shows that long work goes on: a bar on a terminal, plain lines in a log. Short work shows nothing.
#pragma once

#include <span>
#include <string>
#include <thread>

#include "analyzer/progress.hpp"

namespace scout::cli {

class ProgressDisplay {
 public:
  explicit ProgressDisplay(const Progress& progress);

 private:
  std::jthread thread_;
};

/// The table that --verbose prints.
std::string stage_table(std::span<const StageCost> costs, unsigned processes, unsigned threads);

}  // namespace scout::cli
