// The steps of a diagnosis. All workers take them together, and make the same proposals. Only the first is sure to
// learn their gains.
#pragma once

#include <functional>

#include "analyzer/diagnose/evidence.hpp"
#include "insight/decomposition.hpp"
#include "scout/summary.hpp"

namespace scout {

/// The least gain that makes a finding, as a share of the run time.
namespace threshold {
inline constexpr double fault = 0.02;      ///< of something that should not be there at all
inline constexpr double blemish = 0.05;    ///< of something that most programs have a little of
inline constexpr double overhead = 0.1;    ///< of work that has to be done somehow
inline constexpr double variation = 0.15;  ///< of dropping dependencies, which also evens out noise
inline constexpr double inherent = 0.2;    ///< of noise, and of moving data: POP accepts an efficiency of 0.8
inline constexpr double seconds = 0.001;
}  // namespace threshold

/// A remedy that may be worth a replay.
struct Proposal : Remedy {
  /// When several remedies would cure the same waiting, this says which to prefer.
  enum class Standing : std::uint8_t {
    proven,       ///< it has evidence of its own
    noise,        ///< it evens out what is random
    simplifying,  ///< it drops dependencies: better than two others that it replaces, or than noise, but else the last
    last,         ///< it drops dependencies that may well be needed
  };

  /// A third of its least gain will do for a replay: a run that is not healthy gets findings below that too.
  [[nodiscard]] bool is_promising(double window) const {
    return estimate > std::max(threshold::fault, least_gain / 3) * window;
  }

  double least_gain = 0;
  double estimate = 0;  ///< of the gain, in ticks; it errs on the large side
  Standing standing = Standing::proven;
};
using Proposals = std::vector<Proposal>;

/// Step 1 (phases.cpp). There are no more than `most`.
Phases find_phases(const Evidence& evidence, std::size_t most);

/// Step 2 (imbalance.cpp, with work_groups.cpp): remedies that move work between ranks. It takes step 1 on its way.
Phases propose_balancing(const Evidence& evidence, Proposals& proposals);

/// The computing call paths fall into groups that are each late on ranks of their own. Group 0 has the rest.
struct WorkGroups {
  static constexpr std::uint8_t none = 4;  ///< and there are no more

  std::size_t count = 1;
  std::vector<std::uint8_t> of_path;
};
WorkGroups group_work(const Evidence& evidence);

/// The ranks that stand out in some time by rank.
struct LateRanks {
  LateRanks() = default;
  explicit LateRanks(std::span<const Ticks> times);
  [[nodiscard]] bool are_beyond_noise() const { return count > 0 && time >= 1.1 * others_time; }

  std::vector<bool> includes;
  double count = 0;
  double time = 0;  ///< their mean
  double others_time = 0;
};

/// Whether an excess of seconds may be the luck of sampling, if the two sides have `sampled` seconds together. The more
/// ranks there are, the further the largest strays.
bool is_chance_of_samples(double excess, double sampled, double ranks);

/// The time of the late ranks and of the others, by computing path.
std::vector<LateAndOthers> compare_ranks(const Evidence& evidence, const LateRanks& late);

/// Step 3 (barriers.cpp): the barrier around which imbalances cancel most, if they do. Its estimate is that time.
std::optional<Proposal> find_needless_barrier(const Evidence& evidence);

/// Step 4 (proposals.cpp): all other remedies.
void propose_others(const Evidence& evidence, Proposals& proposals);

/// After it (devices.cpp): adds the remedies for accelerators, and drops those that they rule out. Returns the times
/// behind their efficiencies.
DeviceTimes propose_for_devices(const Evidence& evidence, Proposals& proposals);

/// The gain of each of some sets of remedies, in seconds.
using Replayer = std::function<std::vector<double>(std::span<const RemedySet>)>;

/// Step 5 (ranking.cpp): keeps the proposals that are worth fixing, best first. It replays at least once.
std::vector<Fault> rank_faults(std::span<const Proposal> proposals, const Replayer& replay, std::size_t sets_at_once,
                               const EfficiencyTimes& times);

}  // namespace scout
