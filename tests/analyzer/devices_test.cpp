// Waits for accelerators, their efficiencies, and the causes that run through them: worked out by hand.
#include <gmock/gmock.h>

#include "generator/random.hpp"
#include "support/files.hpp"
#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

const DeviceTimes& device_times(const Result& result) { return result.summary().efficiency_times.devices; }

double gain_of(const Result& result, FindingKind kind) {
  EXPECT_EQ(result.analysis().replay_error, 0);
  const std::vector<Fault> faults = result.summary().faults.value_or(std::vector<Fault>());
  const auto fault = std::ranges::find(faults, kind, &Fault::kind);
  return fault == faults.end() ? -1 : fault->gain;
}

TEST(DeviceWait, IsTheBusyTimeUntilTheLastEndInTheCall) {
  TraceBuilder trace(1);
  trace.rank(0).launch(0, 1).launch(1, 2).launch(2, 3).call("cuCtxSynchronize", 10, 50).call("cuMemFree_v2", 50, 55);
  trace.rank(0).call("cuMemAlloc_v2", 55, 70);
  trace.stream(0, 1).kernel("a", 2, 20).kernel("b", 25, 40).kernel("c", 45, 60);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("device_wait", {{"main/cuCtxSynchronize@0", 10 + 15}}));
  EXPECT_TRUE(result.has("delay_device", {{"a@0.1", 10}, {"b@0.1", 15}}));
  EXPECT_TRUE(analyze(trace, {.classic = true}).has("device_wait", {}));
}

TEST(DeviceWait, CountsOnceInNestedCallsAndLiesWhereItsTimeIs) {
  TraceBuilder trace(1);
  trace.rank(0).launch(0, 1).launch(1, 2).enter(10, "acc_wait").call("cuStreamSynchronize", 12, 31).leave(45);
  trace.stream(0, 1).kernel("a", 2, 30).kernel("b", 30, 40);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("device_wait", {{"main/acc_wait@0", 2 + 9}, {"main/acc_wait/cuStreamSynchronize@0", 19}}));
  EXPECT_EQ(result.total("critical_path"), 45);
  EXPECT_EQ(result.analysis().replay_error, 0);
}

TEST(DeviceWait, IsThatOfATargetConstructOfOpenMp) {
  constexpr OTF2_Paradigm openmp_target = 25;
  TraceBuilder trace(1);
  trace.definitions.define_region({"!$omp target @a.c:3", openmp_target});
  trace.rank(0).compute(0, 10).call("!$omp target @a.c:3", 10, 50);
  trace.stream(0, 1, 0, true).transfer(11, 15).kernel("loop", 16, 48);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("device_wait", {{"main/!$omp target @a.c:3@0", 36}}));
  EXPECT_TRUE(
      result.has("critical_path", {{"main/compute@0", 10}, {"main/!$omp target @a.c:3@0", 8}, {"loop@0.1", 32}}));
}

TEST(Devices, AreLocationGroupsOrShareTheNumberInTheirNames) {
  for (const bool has_groups : {false, true}) {
    TraceBuilder trace(1);
    trace.definitions.define_region({"COMPUTE IDLE", OTF2_PARADIGM_CUDA, OTF2_REGION_ROLE_ARTIFICIAL});
    trace.rank(0).init(0, 10).compute(10, 110).finalize(110, 120);
    trace.stream(0, 1, 0, has_groups).kernel("a", 0, 40).call("COMPUTE IDLE", 40, 100);
    trace.stream(0, 2, 0, has_groups).kernel("a", 30, 70).transfer(70, 90);
    trace.stream(0, 3, 1, has_groups).enter(90, "outer").kernel("a", 95, 100).leave(115);
    trace.stream(0, 4, 2, has_groups);
    const Result result = analyze(trace);
    EXPECT_EQ(device_times(result).count, 2);
    EXPECT_EQ(device_times(result).mean_computing, (60 + 20) / 2);
    EXPECT_EQ(device_times(result).max_computing, 60);
    EXPECT_EQ(device_times(result).max_busy, 80);
  }
}

TEST(Devices, ChargeTheirIdleTimeAndTheirCopiesToTheHost) {
  TraceBuilder trace(1);
  trace.rank(0).call("setup", 0, 10).launch(10, 11).call("cuMemcpyHtoDAsync_v2", 11, 12);
  trace.rank(0).call("hidden", 12, 30).call("exposed", 30, 50);
  trace.stream(0, 1).kernel("a", 11, 25);
  trace.stream(0, 2).transfer(20, 35, 1000);
  const Result result = analyze(trace);
  EXPECT_TRUE(
      result.has("delay_device_idle", {{"main/setup@0", 10}, {"main/cuLaunchKernel@0", 1}, {"main/exposed@0", 15}}));
  EXPECT_TRUE(result.has("device_copy_time", {{"main/cuMemcpyHtoDAsync_v2@0", 10}}));
  EXPECT_TRUE(result.has("device_copies", {{"main/cuMemcpyHtoDAsync_v2@0", 1}}));
  EXPECT_TRUE(result.has("device_copy_bytes", {{"main/cuMemcpyHtoDAsync_v2@0", 1000}}));
}

TEST(Devices, CountOnlyInTheFocus) {
  TraceBuilder trace(1);
  trace.rank(0).call("cuMemcpyHtoD_v2", 0, 10).enter(10, "solve").launch(10, 11).call("cuCtxSynchronize", 11, 30);
  trace.rank(0).leave(30).launch(30, 31).call("cuCtxSynchronize", 31, 90);
  trace.stream(0, 1).transfer(1, 9).kernel("a", 12, 28).kernel("a", 32, 88);
  const Result result = analyze(trace, {.focus = {.within = "solve"}});
  EXPECT_TRUE(result.has("device_wait", {{"main/solve/cuCtxSynchronize@0", 16}}));
  EXPECT_TRUE(result.has("device_copies", {}));
  EXPECT_EQ(device_times(result).max_busy, 16);
  EXPECT_THAT(result.defects(), IsEmpty());
}

TEST(CriticalPath, RunsThroughTheKernelsAndPastTheWorkThatTheyHide) {
  TraceBuilder trace(1);
  trace.rank(0).call("setup", 0, 10).launch(10, 11).launch(12, 13).call("hidden", 13, 30);
  trace.rank(0).call("cuCtxSynchronize", 30, 62).call("output", 62, 70);
  trace.stream(0, 1).kernel("a", 12, 40).kernel("b", 40, 60);
  EXPECT_TRUE(analyze(trace).has("critical_path", {{"main/setup@0", 10},
                                                   {"main/cuLaunchKernel@0", 2},
                                                   {"a@0.1", 28},
                                                   {"b@0.1", 20},
                                                   {"main/cuCtxSynchronize@0", 2},
                                                   {"main/output@0", 8}}));
}

TEST(CriticalPath, FollowsEventsAndOnlyTheStreamThatACallNames) {
  TraceBuilder trace(1);
  trace.rank(0).launch(0, 1, {1}).device_call("cuEventRecord", 1, 2, {1, 7}).launch(2, 3, {3});
  trace.rank(0).device_call("cuStreamWaitEvent", 3, 4, {2, 7}).launch(4, 5, {2});
  trace.rank(0).device_call("cuStreamSynchronize", 5, 60, {2});
  trace.stream(0, 1, 0).kernel("producer", 1, 30);
  trace.stream(0, 2, 1).kernel("consumer", 30, 55);
  trace.stream(0, 3, 2).kernel("bystander", 3, 58);
  EXPECT_TRUE(analyze(trace).has(
      "critical_path",
      {{"main/cuLaunchKernel@0", 1}, {"producer@0.1", 29}, {"consumer@0.2", 25}, {"main/cuStreamSynchronize@0", 5}}));
}

/// Both ranks run `prepare`, launch `first` and `second`, hide some work behind them, and then meet.
Result offload_and_meet(Ticks longer_prepare, Ticks longer_first) {
  TraceBuilder trace(2);
  for (const std::uint32_t rank : {0U, 1U}) {
    const Ticks start = 10 + rank * longer_prepare;
    const Ticks end = start + 102 + rank * longer_first;
    trace.rank(rank).call("prepare", 0, start).launch(start, start + 1).launch(start + 1, start + 2);
    trace.rank(rank).call("hidden", start + 2, start + 90).call("cuCtxSynchronize", start + 90, end);
    trace.rank(rank).barrier(end, 112 + longer_prepare + longer_first);
    trace.stream(rank, 1).kernel("first", start + 2, end - 50).kernel("second", end - 50, end);
  }
  return analyze(trace);
}

TEST(DelayCosts, GoToTheKernelThatIsLongerThoughTheHostWaitsDuringAnother) {
  EXPECT_TRUE(offload_and_meet(0, 20).has("delay_barrier", {{"first@1.1", 20}}));
}

TEST(DelayCosts, OfALateHostAreNotSharedWithItsKernels) {
  const Result result = offload_and_meet(20, 0);
  EXPECT_TRUE(result.has("delay_barrier", {{"main/prepare@1", 20}}));
  EXPECT_TRUE(result.has("delay_barrier_longterm", {}));
}

TEST(Launches, WhoseKernelIsLostAreCountedAndShiftNoOther) {
  TraceBuilder trace(1);
  for (Ticks now = 0; now < 150; now += 50) {
    trace.rank(0)
        .call("prepare", now, now + 20)
        .launch(now + 20, now + 21)
        .call("cuCtxSynchronize", now + 21, now + 50);
    if (now > 0) trace.stream(0, 1).kernel("a", now + 21, now + 50);
  }
  const Result result = analyze(trace);
  EXPECT_THAT(result.defects(), ElementsAre(Pair("unmatched_launches", 1)));
  EXPECT_EQ(result.value("critical_path", "main/prepare", Rank{0}), 60);
  EXPECT_EQ(gain_of(result, FindingKind::idle_devices), 60);
}

TEST(Launches, OfTheRuntimeAndOfTheDriverWithinItAreOne) {
  TraceBuilder trace(1);
  trace.definitions.define_region({"cudaLaunchKernel", OTF2_PARADIGM_CUDA, OTF2_REGION_ROLE_WRAPPER});
  trace.rank(0).enter(0, "cudaLaunchKernel").launch(1, 2).leave(3).call("cuCtxSynchronize", 3, 20);
  trace.stream(0, 1).kernel("a", 2, 20);
  const Result result = analyze(trace);
  EXPECT_THAT(result.defects(), IsEmpty());
  EXPECT_EQ(result.value("critical_path", "a", Rank{0}, 1), 18);
}

TEST(DeviceGains, OfHostWorkEndWhereTheKernelsBeginToCount) {
  TraceBuilder trace(1);
  trace.rank(0).launch(0, 1).call("diagnose", 1, 100).call("cuCtxSynchronize", 100, 100);
  trace.stream(0, 1).kernel("a", 1, 61);
  EXPECT_EQ(gain_of(analyze(trace), FindingKind::idle_devices), 39);
}

TEST(DeviceGains, OfDevicesThatTakeTurnsAreThoseOfRunningThemAtOnce) {
  TraceBuilder trace(1);
  trace.rank(0).launch(0, 1).call("cuCtxSynchronize", 1, 61).launch(61, 62).call("cuCtxSynchronize", 62, 117);
  trace.stream(0, 1, 0).kernel("a", 1, 61);
  trace.stream(0, 2, 1).kernel("a", 62, 117);
  EXPECT_EQ(gain_of(analyze(trace), FindingKind::idle_devices), 117 - 61);
}

TEST(DeviceGains, OfOverlappingCopiesAreNoMoreThanTheKernelsCanHide) {
  const auto gain_with_copy = [](Ticks copy) {
    TraceBuilder trace(1);
    trace.rank(0).call("cuMemcpyHtoD_v2", 0, copy).launch(copy, copy).call("cuCtxSynchronize", copy, copy + 40);
    trace.stream(0, 1).transfer(0, copy).kernel("a", copy, copy + 40);
    return gain_of(analyze(trace), FindingKind::device_transfers);
  };
  EXPECT_EQ(gain_with_copy(30), 30);
  EXPECT_EQ(gain_with_copy(80), 40);
  EXPECT_EQ(gain_with_copy(400), 400);  // the fix is then to copy less
}

TEST(DeviceGains, OfFusingKernelsIncludeTheCallsBetweenThem) {
  TraceBuilder trace(1);
  for (Ticks now = 0; now < 200; now += 20) {
    trace.rank(0).launch(now, now + 5).call("cuStreamSynchronize", now + 5, now + 20);
    trace.stream(0, 1).kernel("a", now + 10, now + 14);
  }
  EXPECT_EQ(gain_of(analyze(trace), FindingKind::small_kernels), 200 - (10 + 10 * 4 + 6));
}

TEST(DeviceGains, FollowStreamsThatOvertakeEachOther) {
  TraceBuilder trace(2);
  for (const std::uint32_t rank : {0U, 1U}) {
    const Ticks each = rank == 0 ? 100 : 300;
    for (Ticks i = 0; i < 4; ++i) {
      trace.rank(rank).launch(i, i + 1, rank == 0 ? Named{i < 2 ? 1 : 2} : Named());
      trace.stream(rank, i % 2 == 0 ? 1 : 2).kernel("a", 4 + i * each, 4 + (i + 1) * each);
    }
    trace.rank(rank).call("cuCtxSynchronize", 4, 4 + 4 * each).barrier(4 + 4 * each, 1204);
  }
  EXPECT_EQ(gain_of(analyze(trace), FindingKind::uneven_devices), 400);
}

/// Two threads make calls that have nothing to do with what three streams record.
class RandomDevices : public testing::TestWithParam<std::uint64_t> {
 protected:
  static constexpr Ticks length = 300;

  void fill_stream(Timeline& stream) {
    for (Ticks now = random.below(20); now < length - 20; now += random.below(3) * random.below(10)) {
      const Ticks end = now + 1 + random.below(15);
      random.one_in(3) ? stream.transfer(now, end) : stream.kernel(random.one_in(2) ? "a" : "b", now, end);
      std::fill(is_busy.begin() + now, is_busy.begin() + end, true);
      ends.push_back(now = end);
    }
  }

  void fill_thread(Timeline& thread) {
    const std::vector<std::string> others{"cuLaunchKernel", "cuLaunchKernel", "cuEventRecord", "cuStreamWaitEvent",
                                          "work"};
    const std::vector<std::string> blocking{"cuStreamSynchronize", "cuEventSynchronize", "cuMemcpyDtoH_v2",
                                            "cuMemsetD8"};
    for (Ticks now = 0; now < length - 20; now += random.below(4)) {
      const Ticks end = now + 2 + random.below(15);
      const Named named{random.one_in(2) ? std::optional(2 + random.below(4)) : std::nullopt, random.below(3)};
      const bool blocks = random.one_in(2);
      const std::string& name = random.pick(blocks ? blocking : others);
      // As in MPI, a wait is taken to lie in the time of its own call, and not in that of a function within it.
      const bool is_nested = name != "work" && random.one_in(5);
      if (is_nested) thread.enter(now, "acc_wait");
      thread.device_call(name, now + is_nested, end - is_nested, named);
      if (is_nested) thread.leave(end);
      if (blocks || is_nested) calls.emplace_back(now, end);
      now = end;
    }
    thread.call("work", length, length);
  }

  generator::Random random{GetParam()};
  std::vector<bool> is_busy = std::vector<bool>(length);
  std::vector<Ticks> ends;
  std::vector<std::pair<Ticks, Ticks>> calls;
};

TEST_P(RandomDevices, HaveTheWaitsOfTheDefinitionAndAnExactReplay) {
  TraceBuilder trace(1);
  for (const std::uint32_t stream : {2U, 3U, 4U}) fill_stream(trace.stream(0, stream, stream / 4));
  fill_thread(trace.rank(0));
  fill_thread(trace.thread(0, 1).enter(0, "helper"));
  trace.thread(0, 1).leave(length);
  std::int64_t waiting = 0;
  for (const auto& [enter, leave] : calls) {
    Ticks last = enter;
    for (const Ticks end : ends) last = end <= leave ? std::max(last, end) : last;
    waiting += std::count(is_busy.begin() + enter, is_busy.begin() + last, true);
  }
  const Result result = analyze(trace);
  EXPECT_EQ(result.total("device_wait"), waiting);
  EXPECT_EQ(result.total("critical_path"), length);
  EXPECT_EQ(result.analysis().replay_error, 0);
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomDevices, testing::Range<std::uint64_t>(0, 24));

// The values are those of the reference, tools/device-times.
TEST(SharedDevices, HaveTheTimesOfTheReference) {
  const std::filesystem::path cases = shared_directory / "cases/public";
  if (!exists(cases)) GTEST_SKIP() << "there is no " << cases;
  const std::map<std::string, std::array<double, 3>> expected{
      {"casita-cloverleaf-openacc-cuda", {9.31811318532, 0.705694127589, 0.77857926662}},
      {"casita-cuda-simple", {0.087894037, 0.0222390000582, 0.136249544061}},
      {"casita-jacobi-mpi-omp-cuda-cpu015", {0.457927823, 0.439171493081, 0.450543557863}},
      {"casita-opencl", {9.06000049246e-06, 5.29213044494e-05, 6.70328415277e-05}},
      {"casita-sptc", {0.0634303160839, 0.173500165497, 0.201248383436}},
      {"casita-xeonphi-jacobi", {0, 0.108904354112, 0.108904354112}},
      {"fastotf2-mi300-hip", {6.36370375641, 0.441520964692, 0.657091238024}},
  };
  for (const auto& [name, values] : expected) {
    const Result result(scout::analyze(cases / name));
    const double window = result.summary().efficiency_times.window;
    EXPECT_NEAR(result.total("device_wait"), values[0], 1e-10) << name;
    EXPECT_NEAR(device_times(result).mean_computing / window, values[1], 1e-10) << name;
    EXPECT_NEAR(device_times(result).max_busy / window, values[2], 1e-10) << name;
  }
}

}  // namespace
}  // namespace scout::test
