// Output costs more than its calls: formatting and compression feed them. Input is the same the other way round.
#include <boost/algorithm/string/predicate.hpp>

#include "analyzer/diagnose/evidence.hpp"
#include "insight/names.hpp"
#include "insight/sums.hpp"

namespace scout {
namespace {

bool has_word(const Region& function, std::initializer_list<const char*> words) {
  const std::string name = short_name(function.name);
  return std::ranges::any_of(words, [&](const char* word) { return boost::icontains(name, word); });
}

bool is_named_for_io(const Region& function) {
  return has_word(function, {"writ", "output", "dump", "save", "checkpoint", "snapshot", "restart"});
}

bool encodes(const Region& function) {
  constexpr std::array starts{"[formatting]", "[libz.",  "[libzstd", "[liblz4", "[libbz2", "[liblzma", "deflate",
                              "inflate",      "gzwrite", "gzread",   "ZSTD_",   "LZ4_",    "BZ2_",     "lzma_"};
  return std::ranges::any_of(starts, [&](const char* start) { return function.name.starts_with(start); });
}

bool is_of_libc(const Region& region) {
  return is_detail(region) && (!is_unnamed(region) || region.name.starts_with("[libc."));
}

bool is_mpi_access(const Purpose& purpose) { return purpose.time.starts_with("mpi_io_"); }

class FileWork {
 public:
  explicit FileWork(Evidence& evidence)
      : evidence_(evidence),
        time_(inclusive(Quantity::activity, [](PathId) { return true; })),
        bytes_(inclusive(Quantity::bytes, [&](PathId path) { return is_posix_call(path); })) {}

  /// The function that makes a file call may do other work too. So either its name must say what it is for, or only the
  /// ranks that use the file must do that work.
  void add_direct_callers() {
    std::vector<std::uint64_t> users(tree_.size());  // of a path, or of its nearest caller that has any
    std::vector<bool> is_for_io(tree_.size());
    for (const auto& [quantity, path, calls] : evidence_.of(Quantity::calls)) {
      const PathId caller = tree_[path].parent;
      if (!caller.valid() || !tree_[caller].parent.valid()) continue;
      if (!is_mpi_access(evidence_.purposes[path]) && !(is_posix_call(path) && is_fed(caller, formatting))) continue;
      users[caller] = std::max(users[caller], calls.count);
      is_for_io[caller] = is_named_for_io(evidence_.region_of(caller));
    }
    for (PathId path{0}; path < tree_.size(); ++path) {
      if (const PathId parent = tree_[path].parent; parent.valid() && users[path] == 0) {
        users[path] = users[parent];
        is_for_io[path] = is_for_io[parent];
      }
      const bool is_theirs = users[path] > 0 && static_cast<double>(users[path]) < evidence_.ranks &&
                             evidence_.at(Quantity::activity, path).count <= users[path];
      if (is_for_io[path] || is_theirs) mark(path, is_for_io[path]);
    }
  }

  /// POSIX's calls lie deep in libraries. Above them, a function is all file work if its name says so, or if the calls
  /// and the encoding are most of its time. Its callees with such a name tell nothing about its other work.
  void add_posix_work() {
    constexpr double most = 2.0 / 3;
    double all_bytes = 0;
    for (PathId path{0}; path < tree_.size(); ++path) all_bytes += tree_[path].parent.valid() ? 0 : bytes_[path];
    const std::vector<bool> is_plain_io = at_or_below([&](PathId path) {
      return is_posix_call(path) ||
             (all_bytes > 0 && encodes(evidence_.region_of(path)) && seconds(path) <= formatting * all_bytes);
    });
    const std::vector<bool> is_named = at_or_below([&](PathId path) {
      return tree_[path].parent.valid() && !is_plain_io[path] && is_fed(path, reporting) &&
             is_named_for_io(evidence_.region_of(path));
    });
    const std::vector<double> plain =
        inclusive(Quantity::activity, [&](PathId path) { return is_plain_io[path] && !is_named[path]; });
    // Samples in the C library have lost their callers, so they speak neither for nor against.
    const std::vector<double> other = inclusive(Quantity::activity, [&](PathId path) {
      return !is_plain_io[path] && !is_named[path] && !is_of_libc(evidence_.region_of(path));
    });
    const std::vector<bool> is_within = at_or_below([&](PathId path) {
      return is_named[path] || (tree_[path].parent.valid() && bytes_[path] > 0 && !evidence_.synchronises[path] &&
                                plain[path] > most * (plain[path] + other[path]));
    });
    for (PathId path{0}; path < tree_.size(); ++path) {
      if (is_within[path] || is_plain_io[path]) mark(path, is_within[path]);
    }
  }

 private:
  // In seconds for each byte. What takes longer computes, and only tells of its progress.
  static constexpr double formatting = 1e-6;
  static constexpr double reporting = 20e-6;

  [[nodiscard]] bool is_posix_call(PathId path) const {
    return evidence_.region_of(path).role.starts_with("file io") && !is_mpi(original_[path].category);
  }
  [[nodiscard]] double seconds(PathId path) const {
    return time_[path] / evidence_.run.context.definitions.ticks_per_second;
  }
  [[nodiscard]] bool is_fed(PathId path, double pace) const {
    return bytes_[path] > 0 && seconds(path) <= pace * bytes_[path];
  }

  /// By path: whether the test holds for it, or for a caller.
  template <class Test>
  [[nodiscard]] std::vector<bool> at_or_below(Test holds) const {
    std::vector<bool> found;
    for (PathId path{0}; path < tree_.size(); ++path)
      found.push_back((tree_[path].parent.valid() && found[tree_[path].parent]) || holds(path));
    return found;
  }

  template <class Test>
  [[nodiscard]] std::vector<double> inclusive(Quantity quantity, Test includes) const {
    std::vector<double> sums(tree_.size());
    for (const Evidence::Entry& entry : evidence_.of(quantity))
      sums[entry.path] = includes(entry.path) ? entry.tally.sum() : 0;
    return with_callees(std::move(sums), tree_);
  }

  /// In a function that does nothing else, the calls that gather the data count too.
  void mark(PathId path, bool with_mpi) {
    const Category category = original_[path].category;
    if (category == Category::computation || (with_mpi && category == Category::mpi))
      evidence_.purposes[path].category = Category::file_io;
  }

  Evidence& evidence_;
  const CallTree& tree_ = evidence_.run.trace.paths->tree;
  const std::vector<Purpose> original_ = evidence_.purposes;
  std::vector<double> time_;   ///< with the callees
  std::vector<double> bytes_;  ///< likewise, of POSIX's calls
};

}  // namespace

void find_file_work(Evidence& evidence) {
  FileWork work(evidence);
  work.add_direct_callers();
  work.add_posix_work();
}

PathId place_of_file_work(const Evidence& evidence, std::span<const PathId> paths) {
  const CallTree& tree = evidence.run.trace.paths->tree;
  const auto is_file_work = [&](PathId path) {
    return path.valid() && evidence.purposes[path].category == Category::file_io;
  };
  std::vector<double> by_outermost(tree.size());
  for (PathId path : paths) {
    const double time = evidence.at(Quantity::activity, path).sum();
    while (is_file_work(tree[path].parent)) path = tree[path].parent;
    by_outermost[path] += time;
  }
  const PathId place = evidence.function_at(PathId{std::ranges::max_element(by_outermost) - by_outermost.begin()});
  // MPI's call says more than the work that feeds it.
  PathId call;
  const PathId scope =
      is_mpi_access(evidence.purposes[place]) || !tree[place].parent.valid() ? place : tree[place].parent;
  for (double most = 0; const auto& [quantity, path, calls] : evidence.of(Quantity::calls)) {
    PathId above = path;
    while (above.valid() && above != scope) above = tree[above].parent;
    if (!above.valid() || !is_mpi_access(evidence.purposes[path]) || calls.sum() <= most) continue;
    std::tie(call, most) = std::pair(path, calls.sum());
  }
  return call.valid() && !evidence.purposes[place].time.starts_with("mpi") ? call : place;
}

}  // namespace scout
