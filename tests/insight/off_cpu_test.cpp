// The advice that follows from the time which threads spend off the CPU.
#include <gmock/gmock.h>

#include "insight/findings.hpp"
#include "io/otf2/amounts.hpp"
#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr Ticks us = 1000;
constexpr Ticks ms = 1000 * us;

class OffCpu : public testing::Test {
 protected:
  static void define_amounts(TraceBuilder& trace) {
    trace.definitions.ticks_per_second = 1000 * ms;
    trace.definitions.creator = "scout 1.0";
    for (OTF2_ParameterRef id = 0; const char* name : otf2::amount_names) {
      trace.definitions.define(OTF2_GlobalDefWriter_WriteParameter, id++, trace.definitions.string(name),
                               OTF2_PARAMETER_TYPE_UINT64);
    }
  }
  static void add(Timeline& thread, Ticks time, otf2::Amount amount, Ticks length) {
    thread.record(OTF2_EvtWriter_ParameterUnsignedInt, time, static_cast<OTF2_ParameterRef>(amount),
                  static_cast<std::uint64_t>(length));
  }
  static std::string first_advice(const TraceBuilder& trace) {
    const Result result = analyze(trace);
    return assess(result.dimensions(), result.analysis().values, result.summary()).findings.at(0).advice;
  }
};

TEST_F(OffCpu, InShortBarriersMeansThatThreadsShouldSpin) {
  const auto advice_if_asleep_for = [](Ticks length) {
    TraceBuilder trace(1);
    define_amounts(trace);
    const OTF2_CommRef team = trace.definitions.team(0, 2);
    for (Ticks begin = 0; begin < 30 * ms; begin += 30 * us) {
      trace.rank(0).fork(begin);
      for (const std::uint32_t thread : {0U, 1U})
        trace.thread(0, thread)
            .parallel(begin, team)
            .compute(begin, begin + 5 * us)
            .enter(begin + 5 * us, "!$omp barrier");
      add(trace.rank(0), begin + 30 * us, otf2::Amount::blocked, length);
      for (const std::uint32_t thread : {0U, 1U})
        trace.thread(0, thread).leave(begin + 30 * us).end_parallel(begin + 30 * us, begin + 30 * us);
      trace.rank(0).join(begin + 30 * us);
    }
    return first_advice(trace);
  };
  EXPECT_THAT(advice_if_asleep_for(20 * us), HasSubstr("OMP_WAIT_POLICY=active"));
  EXPECT_THAT(advice_if_asleep_for(0), StartsWith("Give the threads larger pieces"));
}

TEST_F(OffCpu, BesideMuchOutputMayBeDueToTheLauncher) {
  const auto advice_if_writing_to = [](const std::string& file) {
    TraceBuilder trace(1);
    define_amounts(trace);
    for (const auto& [name, role] : {std::pair(std::string("[preempted]"), OTF2_REGION_ROLE_CODE),
                                     std::pair("write @" + file, OTF2_REGION_ROLE_FILE_IO)})
      trace.definitions.define_region({name, OTF2_PARADIGM_NONE, static_cast<OTF2_RegionRole>(role), "SYSTEM"});
    trace.rank(0).compute(0, 62 * ms).call("write @" + file, 62 * ms, 70 * ms).enter(70 * ms, "[preempted]");
    add(trace.rank(0), 100 * ms, otf2::Amount::preempted, 30 * ms);
    trace.rank(0).leave(100 * ms);
    return first_advice(trace);
  };
  EXPECT_THAT(advice_if_writing_to("stdout"), StartsWith("Print less"));
  EXPECT_THAT(advice_if_writing_to("log"), StartsWith("Look for other programs"));
}

}  // namespace
}  // namespace scout::test
