#include "support/trace_builder.hpp"

#include <gmock/gmock.h>

#include "support/command.hpp"

namespace scout::test {
namespace {

using testing::ContainsRegex;

TEST(TraceBuilder, WritesWhatOtf2ReadsBack) {
  TraceBuilder trace(2);
  const OTF2_CommRef reversed = trace.definitions.communicator({1, 0});
  trace.rank(0).compute(0, 30).send(30, 31, {.to = 0, .tag = 7, .communicator = reversed});
  trace.rank(1).map_ids().clock_offset(0, 100).clock_offset(50, 100);
  trace.rank(1).receive(10, 32, {.from = 1, .tag = 7, .communicator = reversed});
  const TemporaryDirectory directory;

  const Outcome print = run({"otf2-print", "--warnings-as-errors", trace.write(directory.path()) / "traces.otf2"});

  ASSERT_EQ(print.status, 0) << print;
  EXPECT_THAT(print.out, ContainsRegex("MPI_SEND +0 +30 +Receiver: 0 [^\n]*<1>, Tag: 7, Length: 8"));
  EXPECT_THAT(print.out, ContainsRegex("ENTER +1 +110 +Region: \"MPI_Recv\""));
  EXPECT_THAT(print.out, ContainsRegex("MPI_RECV +1 +132 +Sender: 1 [^\n]*<1>, Tag: 7, Length: 8"));
}

}  // namespace
}  // namespace scout::test
