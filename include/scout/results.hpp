// Analyses a trace and writes its results, as the command does.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "scout/analysis.hpp"

namespace scout {

struct OutputOptions {
  std::filesystem::path directory = {};  ///< empty: beside the anchor
  bool hdf5 = false;
};

struct WrittenResults {
  std::filesystem::path directory;
  std::vector<std::string> files;
  std::string findings;     ///< as the terminal shows them
  std::string why_partial;  ///< empty if the result is whole
};

/// Like `analyze`. The files appear together and whole, and take the place of earlier results only.
WrittenResults write_results(const std::filesystem::path& experiment, const Options& options = {},
                             const OutputOptions& output = {}, unsigned threads = 0);

}  // namespace scout
