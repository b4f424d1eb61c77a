// A run reduced to what can be compared with another: names instead of ids, and a few times for each name.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "insight/findings.hpp"
#include "model/samples.hpp"

namespace scout {

/// All that is known of one run.
struct Measurement {
  std::string name;  ///< as the user gave it
  Report report;
  Summary summary;
  Samples samples;
};

/// Empty if the whole run is known, and the program succeeded.
std::string why_partial(const Measurement& run);

/// Call paths in which equal names under one parent are one path. A parent comes before its children.
class NameTree {
 public:
  /// Adds the path if it is new. `parent` is not valid for a root.
  PathId child(PathId parent, const std::string& name);

  [[nodiscard]] std::size_t size() const { return paths_.size(); }
  [[nodiscard]] PathId parent(PathId path) const { return paths_[path].first; }
  [[nodiscard]] const std::string& name(PathId path) const { return paths_[path].second; }
  /// Outermost first, and no more than the `most` innermost.
  [[nodiscard]] std::vector<std::string> names_of(PathId path, std::size_t most = SIZE_MAX) const;
  /// Its end, as `format_path` shows it.
  [[nodiscard]] std::string format(PathId path) const;

 private:
  std::vector<std::pair<PathId, std::string>> paths_;
  std::map<std::pair<PathId, std::string>, PathId> ids_;
};

/// What a piece of code costs, exclusive of its callees. All are seconds of one thread, and so compare with a run time.
struct Load {
  double mean = 0;     ///< its time without waiting, on average
  double slowest = 0;  ///< and on the thread where that is longest
  double waiting = 0;  ///< the waiting in it, on average
  double caused = 0;   ///< the waiting that it causes, on average
};
inline constexpr std::array load_parts{&Load::mean, &Load::slowest, &Load::waiting, &Load::caused};

struct Outline {
  struct Entry {
    Load load;
    Rank slowest_rank;
    Rank causing_rank;            ///< the one that causes most
    std::string wait_name;        ///< the main kind of its waiting, such as "late sender"
    std::string where;            ///< for a function, its heaviest call path
    std::string source;           ///< such as "solver.c:120"; may be empty
    bool is_sampled = false;      ///< only samples know it, so that it may be missing by chance
    bool is_rest_of_gap = false;  ///< what is left between two MPI calls, without the sampled functions
  };

  std::string name;
  std::string executables;  ///< their names; empty if the trace does not tell
  std::string program;      ///< what `scout run` ran, or else the executables
  std::size_t ranks = 0;
  std::size_t threads = 0;  ///< in all ranks
  double run_time = 0;      ///< of the longest rank, without MPI_Init and MPI_Finalize
  double waiting = 0;       ///< of a thread, on average
  bool has_waits = false;
  bool has_causes = false;
  double sampling_period = 0;
  std::optional<Efficiency> efficiency;
  NameTree tree;
  std::vector<Entry> entries;  ///< by path of `tree`
};

enum class Grain : std::uint8_t {
  call_paths,
  functions,  ///< a flat list. A call of MPI or of a runtime is named with its caller: "exchange/MPI_Recv"
};

/// Time between MPI calls is split among the functions that samples found there.
Outline outline_of(const Measurement& run, Grain grain);

/// Whether `outline_of` uses that metric.
bool is_outlined(const MetricDefinition& metric);

}  // namespace scout
