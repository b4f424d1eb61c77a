// Fills the gaps between a thread's calls with the functions that samples found there.
//
// A long gap has samples enough of its own. Most are far shorter than the time between two samples. So those between
// the same two calls, and of about the same length, share a *pool* of samples, and each is split as its pool is.
#pragma once

#include "address_space.hpp"
#include "cursor.hpp"

namespace scout::recorder {

struct Sample {
  Place place;
  std::uint32_t periods;  ///< 0 if it only tells its neighbours where the thread was
};

struct Gap {
  RegionId construct;  ///< the parallel region or the task that it is in, if any
  PathId from;         ///< the call before it, if any
  PathId to;
  Nanoseconds length = 0;  ///< on the CPU
  std::span<const Sample> samples = {};
  bool is_among_polls = false;  ///< then it is the sum of many
  std::uint64_t sites = 0;      ///< tells apart the gaps between different calls in the same functions; 0 for none
};

class Gaps {
 public:
  explicit Gaps(CallPaths& paths) : paths_(paths) {}

  /// All gaps come here before any is filled.
  void learn(const Gap& gap);
  /// Spends the gap's time. Returns the innermost function that holds all of it.
  PathId fill(const Gap& gap, Cursor& cursor);
  /// For a gap that ends a run which was cut short: the function that it ends in.
  PathId last_function(const Gap& gap);
  /// The region of its own that the time between two polls gets if the thread did no work in it.
  PathId idle(const Gap& gap);

 private:
  /// How a gap is split.
  struct Split {
    struct Part {
      PathId path;
      double end;  ///< as a share
    };

    PathId holder;
    std::vector<Part> parts;
    double offset = 0;  ///< moves on with each gap, so that small parts get their turn
  };
  using Key = std::tuple<RegionId, PathId, PathId, int, std::uint64_t>;

  static Key key_of(const Gap& gap);
  std::vector<Sample> with_callers(std::span<const Sample> samples);
  [[nodiscard]] PathId holder_of(const Gap& gap, std::span<const Sample> samples);
  Split split_in_order(const Gap& gap, std::vector<Sample> samples);
  Split split_by_pool(const Gap& gap);
  PathId own_region(const Gap& gap, PathId holder, OTF2_RegionRole role);

  CallPaths& paths_;
  /// By path, and whether that lacks its callers.
  boost::unordered_flat_map<Key, std::map<std::pair<PathId, bool>, std::uint32_t>> pools_;
  boost::unordered_flat_map<Key, Split> splits_;
  boost::unordered_flat_map<Key, PathId> idle_;
};

}  // namespace scout::recorder
