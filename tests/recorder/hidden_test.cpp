// The hidden waits in what `scout run` records.
#include "recording.hpp"

namespace scout::test {
namespace {

using testing::ContainsRegex;

class HiddenRecording : public Recording {
 protected:
  /// Returns how long rank 0 waited, by its own measurement.
  [[nodiscard]] double record_way(const std::string& way) const {
    const Outcome outcome = record(on_ranks(2, "hidden", {way}));
    EXPECT_EQ(outcome.status, 0) << outcome;
    expect_sound_trace();
    return std::stod(outcome.out.substr(outcome.out.find("waited") + 6));
  }

  /// The sum over the call paths of a rank that have `part` in them.
  [[nodiscard]] double sum_on(const std::string& metric, int rank, const std::string& part = "") const {
    double total = 0;
    for (const auto& [cell, value] : result().table(metric)) {
      if (cell.ends_with('@' + std::to_string(rank)) && cell.find(part) != std::string::npos) total += value;
    }
    return total;
  }

  void expect_wait(const std::string& way, const std::string& metric, const std::string& call = "") const {
    const double waited = record_way(way);
    EXPECT_NEAR(sum_on(metric, 0, call), waited, 0.06);
    EXPECT_EQ(sum_on(metric, 1, call), 0);
  }

  [[nodiscard]] std::string events() const { return run({"otf2-print", experiment / "traces.otf2"}).out; }
};

TEST_F(HiddenRecording, FindsALateNeighbour) {
  expect_wait("neighbours", "mpi_late_member", "MPI_Neighbor_alltoall");
  const std::string trace = events();
  EXPECT_THAT(trace, ContainsRegex("MPI_COLLECTIVE_END[^\n]*ALLTOALL,[^\n]*Sent: 12, Received: 12"));
  EXPECT_THAT(trace, ContainsRegex("COLLECTIVE_COMPLETE +0 [^\n]*ALLGATHER,[^\n]*Sent: 8, Received: 0"));
  EXPECT_THAT(trace, ContainsRegex("COLLECTIVE_COMPLETE +1 [^\n]*ALLGATHER,[^\n]*Sent: 0, Received: 8"));
}

TEST_F(HiddenRecording, FindsTheWaitInACollectiveFileCall) {
  expect_wait("files", "mpi_file_wait", "MPI_File_open");
  const std::string trace = events();
  EXPECT_THAT(trace, ContainsRegex("Mode: WRITE, [^\n]*COLLECTIVE[^\n]*Bytes Request: 12,"));
  EXPECT_THAT(trace, ContainsRegex("Mode: FLUSH, [^\n]*COLLECTIVE[^\n]*Bytes Request: 0,"));
  EXPECT_THAT(trace, HasSubstr("IO_DESTROY_HANDLE"));
}

TEST_F(HiddenRecording, CountsSpinningAsWaiting) { expect_wait("spinning", "mpi_polling_wait"); }

TEST_F(HiddenRecording, CountsSleepBetweenProbesAsWaiting) { expect_wait("sleeping", "mpi_polling_wait"); }

TEST_F(HiddenRecording, FindsASleepThatOutlastsTheWait) {
  ASSERT_EQ(record(on_ranks(2, "hidden", {"oversleeping"})).status, 0);
  const nlohmann::json finding = finding_of_kind("slow_polling");
  EXPECT_THAT(finding["cause"]["call_path"], ElementsAre("main", "oversleeping", "MPI_Test"));
  EXPECT_GT(finding["gain"]["seconds"], 0.15);
  EXPECT_GT(sum_on("off_cpu_sleeping", 0, "code between"), 0.25);
  EXPECT_LT(json()["time"]["computation"], 0.1);
}

TEST_F(HiddenRecording, KeepsWorkAndSleepInOneRunApart) { expect_wait("both", "mpi_polling_wait"); }

TEST_F(HiddenRecording, KeepsWorkAndSleepInOneGapApart) { expect_wait("napping", "mpi_polling_wait"); }

TEST_F(HiddenRecording, CountsNoBlockedTimeBetweenPollsAsWork) {
  const double not_worked = record_way("blocking");
  EXPECT_NEAR(sum_on("time", 0, "/[blocked]@"), not_worked, 0.06);
}

TEST_F(HiddenRecording, CountsNoWorkBetweenPollsAsWaiting) {
  EXPECT_GT(record_way("working"), 0.1);
  EXPECT_GT(sum_on("time", 0, "/work@"), 0);
  EXPECT_LE(sum_on("mpi_polling_wait", 0), sum_on("time", 0, "/MPI_Test@") + 1e-9);
}

}  // namespace
}  // namespace scout::test
