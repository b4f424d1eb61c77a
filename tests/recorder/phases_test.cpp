// What `scout run` records between MPI calls: switches of the measurement, and work that varies.
#include <regex>

#include "io/text/formats.hpp"
#include "recording.hpp"

namespace scout::test {
namespace {

class PhaseRecording : public Recording {
 protected:
  void record_only(const Words& command) const {
    const Outcome outcome =
        run(Words{recorder_build / "scout", "run", "--no-analysis", "-o", experiment} + command, launch());
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(run({"otf2-print", "--silent", "-Werror", experiment / "traces.otf2"}).status, 0);
  }

  /// The MPI calls and the switches, with their times. A run of calls of one function counts once.
  [[nodiscard]] std::pair<Words, std::vector<double>> steps() const {
    const std::string events = run({"otf2-print", experiment / "traces.otf2"}).out;
    const std::regex step(R"re((?:ENTER|MEASUREMENT_ON_OFF) +0 +(\d+) +(?:Region: "(MPI_\w+)"|Mode: (\w+)))re");
    Words names;
    std::vector<double> times;
    for (std::sregex_iterator found(events.begin(), events.end(), step), end; found != end; ++found) {
      const std::string name = found->str(2) + found->str(3);
      if (!names.empty() && names.back() == name) continue;
      names.push_back(name);
      times.push_back(std::stod(found->str(1)) * 1e-9);
    }
    EXPECT_THAT(events, Not(HasSubstr("Pcontrol")));
    return {names, times};
  }
};

TEST_F(PhaseRecording, PutsSwitchesBetweenTheCallsAroundThem) {
  record_only(on_ranks(1, "phases", {"switches"}));
  const auto [names, times] = steps();
  ASSERT_THAT(names, ElementsAre("MPI_Init", "OFF", "MPI_Barrier", "MPI_Iprobe", "ON", "OFF", "MPI_Iprobe", "ON",
                                 "MPI_Finalize"));
  EXPECT_GE(times[5] - times[4], 0.02);
}

TEST_F(PhaseRecording, FindsTheSwitchesOfAFortranProgram) {
  if (run({"sh", "-c", mpif90 + " --version"}).status != 0) GTEST_SKIP() << "this MPI has no Fortran compiler";
  for (const std::string binding : {"mpi", "mpi_f08"}) {
    write_text(folder / "switch.f90", "use " + binding +
                                          "\ncall MPI_Init(i)\ncall MPI_Pcontrol(0)\ncall MPI_Pcontrol(1)\n"
                                          "call MPI_Finalize(i)\nend\n");
    ASSERT_EQ(run({mpif90, "switch.f90", "-o", "switch"}, launch()).status, 0);
    experiment = folder / binding;
    record_only(on_ranks(1, folder / "switch"));
    EXPECT_THAT(steps().first, ElementsAre("MPI_Init", "OFF", "ON", "MPI_Finalize"));
  }
}

TEST_F(PhaseRecording, GivesTheExcessToTheFunctionThatVaries) {
  record_only(on_ranks(1, "phases", {"uneven"}));
  const Samples samples = read_samples(experiment);
  std::map<std::string, double> counts;
  std::map<std::string, double> excess;
  for (const Samples::Count& count : samples.counts) {
    for (PathId path = count.function; path.valid(); path = samples.paths[path].parent) {
      counts[samples.paths[path].name] += static_cast<double>(count.samples);
      excess[samples.paths[path].name] += count.excess;
    }
  }
  EXPECT_NEAR(counts["steady"], counts["varying"], 0.3 * counts["varying"]);
  // Its visits last 50 ms, and the mean is 20 ms. Without a core of its own, all take longer.
  EXPECT_GT(excess["varying"], 0.7 * 0.03 * counts["varying"]);
  EXPECT_LT(std::abs(excess["steady"]), 0.2 * excess["varying"]);
}

}  // namespace
}  // namespace scout::test
