// Small runs with known times, for the tests of `diff`, `baseline` and `check`.
#pragma once

#include <gmock/gmock.h>

#include "support/experiment.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {

using testing::HasSubstr;
using testing::Not;

/// All ranks run `setup` for 20 s. Then, in `solve`, rank 1 runs `work` for `seconds` and the others for 60 s; and
/// rank 0 receives from rank 1 in 10 s. By default the run takes 100 s, and rank 0 waits for 10 s.
struct Scenario {
  Ticks seconds = 70;
  std::string work = "work";
  std::string program = "/bin/app";
  std::string argument = "1";
  std::uint32_t ranks = 2;
  bool finalizes = true;
};

class RegressionTest : public testing::Test {
 protected:
  std::string record(const Scenario& scenario) {
    TraceBuilder trace(scenario.ranks);
    const Ticks sent = 25 + scenario.seconds;
    for (std::uint32_t rank = 0; rank < scenario.ranks; ++rank) {
      Timeline& timeline = trace.rank(rank).without_main().begin_program(0, scenario.program, {scenario.argument});
      timeline.init(0, 5).call("setup", 5, 25).enter(25, "solve").call(scenario.work, 25, rank == 1 ? sent : 85);
      if (rank == 0) timeline.receive(85, sent + 10, {.from = 1});
      if (rank == 1) timeline.send(sent, sent + 10, {.to = 0});
      timeline.leave(sent + 10);
      if (scenario.finalizes) timeline.finalize(sent + 10, sent + 11);
      timeline.end_program(sent + 11);
    }
    return trace.write(directory / std::to_string(++runs_));
  }

  TemporaryDirectory directory;

 private:
  int runs_ = 0;
};

}  // namespace scout::test
