// The choice among remedies, with made-up replays.
#include <gtest/gtest.h>

#include "analyzer/diagnose/parts.hpp"

namespace scout::test {
namespace {

/// Both remedies cure the same waiting, in a run of 10 s.
std::vector<FindingKind> chosen_if_noise_gains(double seconds) {
  std::vector<Proposal> proposals(2);
  proposals[0].fault = {FindingKind::no_progress, PathId{1}};
  proposals[1].fault = {FindingKind::moving_load, PathId{2}};
  proposals[1].standing = Proposal::Standing::noise;
  for (Proposal& each : proposals) each.least_gain = threshold::inherent;
  const auto replay = [&](std::span<const RemedySet> sets) {
    std::vector<double> gains;
    for (const RemedySet set : sets) gains.push_back((set & set_of(1)) != 0 ? seconds : 3);
    return gains;
  };
  EfficiencyTimes times;
  times.window = 10;
  std::vector<FindingKind> kinds;
  for (const Fault& fault : rank_faults(proposals, replay, 16, times)) kinds.push_back(fault.kind);
  return kinds;
}

TEST(Ranking, PrefersAProvenRemedyToNoiseThatGainsALittleMore) {
  EXPECT_EQ(chosen_if_noise_gains(3.05), std::vector{FindingKind::no_progress});
  EXPECT_EQ(chosen_if_noise_gains(6), std::vector{FindingKind::moving_load});
}

}  // namespace
}  // namespace scout::test
