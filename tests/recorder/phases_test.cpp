// What `scout run` records between MPI calls: switches of the measurement, and work that varies.
#include <regex>
#include <set>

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

TEST_F(PhaseRecording, PutsAFunctionThatVariesInTheStepsWhereItRan) {
  record_only(on_ranks(1, "phases", {"uneven"}));
  const std::string events = run({"otf2-print", experiment / "traces.otf2"}).out;
  const std::regex entry(R"re(ENTER .*Region: "(varying|MPI_Barrier)")re");
  int step = 0;
  std::set<int> steps;
  for (std::sregex_iterator found(events.begin(), events.end(), entry), end; found != end; ++found)
    found->str(1) == "varying" ? void(steps.insert(step)) : void(++step);
  // It runs in every fourth of 40 steps. In the others, it only reads the clock.
  EXPECT_EQ(std::ranges::count_if(steps, [](int each) { return each % 4 == 0; }), 10);
  ASSERT_EQ(run_scout({experiment}).status, 0);
  EXPECT_NEAR(sum("time", "/varying@"), 0.4, 0.1);
  EXPECT_NEAR(sum("time", "/steady@"), 0.4, 0.1);
}

}  // namespace
}  // namespace scout::test
