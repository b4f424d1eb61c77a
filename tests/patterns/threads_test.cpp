#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

TEST(OpenMp, ManagementRunsFromTheForkAndUpToTheJoin) {
  TraceBuilder trace(1);
  const OTF2_CommRef team = trace.definitions.team(0, 2);
  trace.rank(0).fork(10).parallel(12, team).end_parallel(30, 31).join(38);
  trace.thread(0, 1).parallel(15, team).end_parallel(30, 34);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("omp_fork", {{"main/!$omp parallel@0", 2}, {"main/!$omp parallel@0.1", 5}}));
  EXPECT_TRUE(result.has("omp_management", {{"main/!$omp parallel@0", 9}, {"main/!$omp parallel@0.1", 9}}));
  EXPECT_EQ(result.value("time", "main/!$omp parallel", Rank{0}), 28);
  EXPECT_EQ(result.value("time", "main", Rank{0}, 1), 28);
  EXPECT_EQ(result.value("visits", "main", Rank{0}, 1), 0);
}

TEST(OpenMp, BarriersWaitForTheLastThread) {
  TraceBuilder trace(1);
  const OTF2_CommRef team = trace.definitions.team(0, 2);
  trace.rank(0).fork(0).parallel(0, team).call("!$omp barrier", 10, 31).end_parallel(50, 51).join(51);
  trace.thread(0, 1).parallel(0, team).call("!$omp barrier", 30, 31).end_parallel(45, 51);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("omp_ebarrier_wait", {{"main/!$omp parallel/!$omp barrier@0", 20}}));
  EXPECT_TRUE(result.has("omp_ibarrier_wait", {{"main/!$omp parallel/!$omp implicit barrier@0.1", 5}}));
}

TEST(OpenMp, TeamsMayVaryInSize) {
  TraceBuilder trace(1);
  const OTF2_CommRef two = trace.definitions.team(0, 2);
  const OTF2_CommRef three = trace.definitions.team(0, 3);
  trace.rank(0).fork(0).parallel(0, two).end_parallel(10, 11).join(11);
  trace.thread(0, 1).parallel(0, two).end_parallel(6, 11);
  trace.rank(0).fork(20).parallel(20, three).end_parallel(40, 41).join(41);
  trace.thread(0, 1).parallel(20, three).end_parallel(40, 41);
  trace.thread(0, 2).parallel(20, three).end_parallel(25, 41);
  EXPECT_TRUE(analyze(trace).has("omp_ibarrier_wait", {{"main/!$omp parallel/!$omp implicit barrier@0.1", 4},
                                                       {"main/!$omp parallel/!$omp implicit barrier@0.2", 15}}));
}

TEST(OpenMp, AWorkerMayLeadANestedTeam) {
  TraceBuilder trace(1);
  const OTF2_CommRef outer = trace.definitions.team(0, 2);
  const OTF2_CommRef inner = trace.definitions.team(0, 3);
  trace.rank(0).fork(0).parallel(0, outer).end_parallel(50, 51).join(51);
  trace.thread(0, 1).parallel(0, outer).enter(5, "solve");
  trace.thread(0, 1).fork(10).parallel(10, inner).end_parallel(30, 31).join(31).leave(50).end_parallel(50, 51);
  trace.thread(0, 2).parallel(10, inner).end_parallel(18, 31);
  EXPECT_TRUE(analyze(trace).has("omp_ibarrier_wait",
                                 {{"main/!$omp parallel/solve/!$omp parallel/!$omp implicit barrier@0.2", 12}}));
}

TEST(OpenMp, BarriersOutsideATeamAreOrdinaryCalls) {
  TraceBuilder trace(1);
  trace.rank(0).call("!$omp barrier", 10, 31);
  trace.thread(0, 1).call("!$omp barrier", 30, 31);
  EXPECT_TRUE(analyze(trace).has("omp_ebarrier_wait", {}));
}

TEST(Tasks, RunInABarrierAreNotWaitingAndShowTwice) {
  TraceBuilder trace(1);
  const OTF2_CommRef team = trace.definitions.team(0, 2);
  trace.rank(0).fork(0).parallel(0, team).enter(10, "!$omp barrier");
  trace.rank(0).switch_task(15, 1).call("!$omp task", 15, 22).complete_task(22, 1);
  trace.rank(0).switch_task(28, 2).call("!$omp task", 28, 40).complete_task(40, 2);
  trace.rank(0).leave(41).end_parallel(50, 51).join(51);
  trace.thread(0, 1).parallel(0, team).call("!$omp barrier", 30, 41).end_parallel(50, 51);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("omp_ebarrier_wait", {{"main/!$omp parallel/!$omp barrier@0", 20 - 7 - 2}}));
  EXPECT_EQ(result.value("time", "TASKS/!$omp task", Rank{0}), 19);
  EXPECT_EQ(result.value("time", "main/!$omp parallel/!$omp barrier/!$omp task", Rank{0}), 19);
  EXPECT_EQ(result.value("visits", "main/!$omp parallel/!$omp barrier/!$omp task", Rank{0}), 2);
}

TEST(Tasks, DoNotAgeWhileSuspended) {
  TraceBuilder trace(1);
  trace.rank(0).fork(0).parallel(0, trace.definitions.team(0, 1));
  trace.rank(0).switch_task(10, 1).enter(10, "first");
  trace.rank(0).switch_task(15, 2).call("second", 15, 35).complete_task(35, 2);
  trace.rank(0).switch_task(40, 1).leave(43).complete_task(43, 1).end_parallel(50, 51).join(51);
  const Result result = analyze(trace);
  EXPECT_EQ(result.value("time", "TASKS/first", Rank{0}), 8);
  EXPECT_EQ(result.value("time", "TASKS", Rank{0}), 28);
  EXPECT_EQ(result.value("visits", "main/!$omp parallel/first", Rank{0}), 1);
}

TEST(LockContention, LastsUntilThePreviousHolderLetsGo) {
  for (const auto& [region, metric] : {std::pair{"!$omp critical", "omp_lock_contention_critical"},
                                       std::pair{"omp_set_lock", "omp_lock_contention_api"},
                                       std::pair{"pthread_mutex_lock", "pthread_lock_contention_mutex_lock"},
                                       std::pair{"pthread_cond_wait", "pthread_lock_contention_conditional"}}) {
    TraceBuilder trace(1);
    trace.rank(0).acquire(region, 0, 1, 7, 1).release(region, 30, 31, 7, 1);
    trace.thread(0, 1).acquire(region, 10, 32, 7, 2).release(region, 40, 41, 7, 2);
    EXPECT_TRUE(analyze(trace).has(metric, {{std::string(region) + "@0.1", 20}}));
  }
}

TEST(LockContention, BridgesAGapInTheOrderAndKeepsParadigmsApart) {
  TraceBuilder trace(1);
  trace.rank(0).acquire("omp_set_lock", 0, 1, 7, 1).release("omp_unset_lock", 30, 31, 7, 1);
  trace.thread(0, 1).acquire("omp_set_lock", 10, 32, 7, 5);
  trace.thread(0, 2).acquire("pthread_mutex_lock", 10, 32, 7, 2);
  const Result result = analyze(trace);
  EXPECT_TRUE(result.has("omp_lock_contention_api", {{"omp_set_lock@0.1", 20}}));
  EXPECT_TRUE(result.has("pthread_lock_contention_mutex_lock", {}));
}

TEST(PosixThreads, HangUnderThreadsBelowTheProgram) {
  TraceBuilder trace(1);
  trace.rank(0).begin_program(0, "/bin/app").compute(0, 50).end_program(50);
  trace.thread(0, 1).begin_thread(10).call("worker", 10, 40).end_thread(40);
  EXPECT_TRUE(analyze(trace).has("time", {{"app@0", 50},
                                          {"app/compute@0", 50},
                                          {"app@0.1", 30},
                                          {"app/THREADS@0.1", 30},
                                          {"app/THREADS/worker@0.1", 30}}));
}

TEST(OpenMp, ConstructsAreKnownByTheirRoles) {
  TraceBuilder trace(1);
  const OTF2_CommRef team = trace.definitions.team(0, 2);
  const auto define = [&](const char* name, OTF2_RegionRole role) {
    trace.definitions.define_region({.name = name, .paradigm = OTF2_PARADIGM_OPENMP, .role = role});
    return name;
  };
  const char* region = define("!$omp parallel (teams)", OTF2_REGION_ROLE_PARALLEL);
  const char* implicit = define("!$omp implementation barrier", OTF2_REGION_ROLE_IMPLICIT_BARRIER);
  const char* barrier = define("!$omp barrier (teams)", OTF2_REGION_ROLE_BARRIER);
  trace.rank(0).fork(0).parallel(1, team, region).call(implicit, 10, 31).call(barrier, 45, 46);
  trace.thread(0, 1).parallel(2, team, region).call(implicit, 30, 31).call(barrier, 40, 46);
  trace.rank(0).end_parallel(50, 51).join(51);
  trace.thread(0, 1).end_parallel(50, 51);
  const Result result = analyze(trace);
  EXPECT_EQ(result.total("omp_ibarrier_wait"), 20);
  EXPECT_EQ(result.total("omp_ebarrier_wait"), 5);
  EXPECT_EQ(result.total("omp_fork"), 3);
}

}  // namespace
}  // namespace scout::test
