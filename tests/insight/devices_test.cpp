// The findings about accelerators: against simulated fixes, from stored reports and profiles, in rules and comparisons.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "generator/generator.hpp"
#include "insight/regression/checks.hpp"
#include "io/cube/stored_summary.hpp"
#include "io/text/formats.hpp"
#include "support/files.hpp"
#include "support/result.hpp"
#include "support/trace_builder.hpp"

namespace scout::test {
namespace {

using enum FindingKind;
using generator::Recipe;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Planted = generator::Fault;
using Kind = Planted::Kind;

const Planted late_host{.kind = Kind::late_host, .ranks = {0, 1, 2, 3}, .factor = 3};
const Planted slow_kernel{.kind = Kind::slow_kernel, .function = "update", .ranks = {2}, .factor = 3};
const Planted tiny_kernels{.kind = Kind::tiny_kernels, .function = "update", .count = 150};

Recipe on_devices(std::vector<Planted> faults, const std::string& shape = "hip-solver", std::uint32_t devices = 1) {
  return {.shape = shape, .ranks = 4, .id_mappings = true, .steps = 8, .faults = std::move(faults), .devices = devices};
}

Recipe fixed(Recipe recipe) {
  recipe.faults.front().is_fixed = true;
  return recipe;
}

/// As it is read from a stored report.
Measurement measure(const std::filesystem::path& experiment) {
  Analysis analysis = scout::analyze(experiment, {}, 2);
  return {"run", {*analysis.dimensions, std::move(analysis.values)}, stored_summary(*analysis.dimensions), {}};
}

Measurement simulate(const Recipe& recipe) {
  const TemporaryDirectory directory;
  generator::generate(recipe, directory.path());
  return measure(directory.path());
}

/// It has only time and visits.
Measurement profile_of(const Recipe& recipe) {
  Measurement run = simulate(recipe);
  run.report.dimensions.metrics.resize(2);
  run.report.values.resize(2);
  run.summary = {};
  return run;
}

struct Judged : Assessment {
  explicit Judged(Measurement measured)
      : Assessment(assess(measured.report.dimensions, measured.report.values, measured.summary)),
        run(std::move(measured)) {}

  [[nodiscard]] std::pair<FindingKind, std::string> first() const {
    return {findings.at(0).kind, run.report.dimensions.region_of(findings.at(0).cause.path).name};
  }
  [[nodiscard]] std::string screen() const { return terminal_screen(run.report.dimensions, run.summary, *this); }
  [[nodiscard]] nlohmann::json json() const {
    return nlohmann::json::parse(result_json(run.report.dimensions, run.summary, *this));
  }

  Measurement run;
};

class DeviceForms : public testing::TestWithParam<std::string> {
 protected:
  static Judged expect_found(const Planted& fault, FindingKind kind, const std::string& cause,
                             std::uint32_t devices = 1) {
    const Recipe recipe = on_devices({fault}, GetParam(), devices);
    Judged run(simulate(recipe));
    EXPECT_EQ(run.first(), std::pair(kind, cause));
    EXPECT_EQ(run.findings.size(), 1);
    EXPECT_THAT(run.run.summary.defects, IsEmpty());
    const double gain = generator::run_time(recipe) - generator::run_time(fixed(recipe));
    EXPECT_NEAR(run.findings.at(0).gain.value_or(Gain()).seconds, gain, 0.05 * gain);
    return run;
  }
};

TEST_P(DeviceForms, OfAWellFedDeviceAreHealthyAndNameTheMainKernels) {
  const Judged run(simulate(on_devices({}, GetParam())));
  EXPECT_THAT(run.findings, IsEmpty());
  EXPECT_THAT(run.verdict, testing::MatchesRegex("This run is healthy.* critical path: `compute` .*`update` .*"));
  const nlohmann::json efficiency = run.json()["efficiency"];
  const nlohmann::json& device = efficiency["device"];
  EXPECT_GT(device["parallel"], 0.9);
  EXPECT_DOUBLE_EQ(device["parallel"], device["load_balance"].get<double>() * device["communication"].get<double>() *
                                           device["orchestration"].get<double>());
  EXPECT_DOUBLE_EQ(efficiency["parallel"],
                   efficiency["mpi"]["parallel"].get<double>() * efficiency["offload"]["parallel"].get<double>());
  EXPECT_LT(run.json()["time"]["computation"], 0.05 * run.allocation);
}

TEST_P(DeviceForms, OfALateHost) {
  expect_found(late_host, idle_devices, "prepare");
  const Judged one = expect_found({.kind = Kind::late_host, .ranks = {1}, .factor = 3}, idle_devices, "prepare");
  EXPECT_THAT(one.findings.at(0).cause.ranks, ElementsAre(FieldsAre(1, 1)));
}

TEST_P(DeviceForms, OfCopiesThatCouldOverlap) {
  const Judged run = expect_found({.kind = Kind::blocking_copies}, device_transfers,
                                  GetParam() == "hip-solver" ? "hipMemcpy" : "cuMemcpyHtoD_v2");
  EXPECT_THAT(run.findings.at(0).title, HasSubstr("in `upload`"));
  EXPECT_EQ(run.findings.at(0).detail, "In all, 32 transfers of 8.00 MB on average.");
}

TEST_P(DeviceForms, OfUnevenDevices) {
  const Judged run = expect_found({.kind = Kind::uneven_devices, .ranks = {3}}, uneven_devices, "compute", 2);
  EXPECT_THAT(run.findings.at(0).detail, testing::ContainsRegex(R"(\[1:[0-9]\]` on rank 3)"));
}

TEST_P(DeviceForms, OfTinyKernels) {
  EXPECT_THAT(expect_found(tiny_kernels, small_kernels, "update").findings.at(0).detail, HasSubstr("19,200 times"));
}

TEST_P(DeviceForms, OfASlowKernelThatMakesOthersWait) {
  const Judged run = expect_found(slow_kernel, uneven_devices, "update");
  EXPECT_EQ(run.findings.at(0).title, "`update` takes longer on the device of rank 2");
  EXPECT_THAT(run.screen(), HasSubstr("Shows:  late sender in main/time_step/exchange/MPI_Waitall"));
}

INSTANTIATE_TEST_SUITE_P(Scorep, DeviceForms, testing::Values("cuda-solver", "hip-solver"),
                         [](const auto& shape) { return shape.param.substr(0, shape.param.find('-')); });

TEST(DeviceFindings, KeepTheirGainWhereClocksDrift) {
  Recipe recipe = on_devices({slow_kernel});
  const double gain = generator::run_time(recipe) - generator::run_time(fixed(recipe));
  recipe.drift = 0.01;
  const Judged run(simulate(recipe));
  EXPECT_TRUE(run.run.summary.correction);
  EXPECT_EQ(run.first(), std::pair(uneven_devices, std::string("update")));
  EXPECT_NEAR(run.findings.at(0).gain.value_or(Gain()).seconds, gain, 0.05 * gain);
}

TEST(DeviceFindings, NameTheMpiWaitAndItsCauseIfTheLateDeviceChanges) {
  Recipe recipe = on_devices({});
  recipe.ranks = 16;
  recipe.steps = 60;
  recipe.streams = 1;
  recipe.noise = 0.7;
  const Judged run(simulate(recipe));
  EXPECT_EQ(run.first().first, idle_devices);
  EXPECT_THAT(run.first().second, testing::StartsWith("MPI_"));
  EXPECT_THAT(run.findings.at(0).detail, HasSubstr("`compute`"));
}

TEST(DeviceFindings, NameTheKernelThatMakesAThreadLateForItsTeam) {
  TraceBuilder trace(1);
  const OTF2_CommRef team = trace.definitions.team(0, 2);
  trace.rank(0).fork(0);
  for (const std::uint32_t thread : {0U, 1U}) {
    const Ticks end = thread == 0 ? 41 : 101;
    trace.thread(0, thread).parallel(0, team).launch(0, 1, {2 + thread});
    trace.thread(0, thread).device_call("cuStreamSynchronize", 1, end, {2 + thread}).end_parallel(end, 101);
    trace.stream(0, 2 + thread, thread).kernel("solve", 1, end);
  }
  trace.rank(0).join(101);
  const TemporaryDirectory directory;
  const Judged run(measure(trace.write(directory.path())));
  EXPECT_THAT(run.first(), FieldsAre(late_threads, "solve")) << run.screen();
  EXPECT_EQ(run.findings.at(0).gain.value_or(Gain()).seconds, 30);
}

TEST(DeviceProfiles, GiveEstimatesAndFindingsWithoutGains) {
  const Judged healthy(profile_of(on_devices({})));
  EXPECT_THAT(healthy.verdict, HasSubstr("looks healthy"));
  EXPECT_TRUE(healthy.json()["efficiency"]["device"]["orchestration"].is_null());
  EXPECT_NEAR(healthy.json()["efficiency"]["device"]["parallel"].get<double>(),
              Judged(simulate(on_devices({}))).json()["efficiency"]["device"]["parallel"].get<double>(), 0.01);

  const auto first_of = [](const Planted& fault) { return Judged(profile_of(on_devices({fault}))).first(); };
  EXPECT_THAT(first_of(late_host), FieldsAre(idle_devices, "prepare"));
  EXPECT_THAT(first_of(tiny_kernels), FieldsAre(small_kernels, "update"));
  EXPECT_THAT(first_of({.kind = Kind::blocking_copies, .factor = 10}), FieldsAre(device_transfers, "hipMemcpy"));
  const Judged uneven(profile_of(on_devices({slow_kernel})));
  EXPECT_EQ(uneven.findings.at(0).title, "`update` takes longer on the device of rank 2");
  EXPECT_FALSE(uneven.findings.at(0).gain);
}

TEST(DeviceRules, BoundTheEfficienciesAndTheWaiting) {
  const std::vector<Budget> rules{
      {.metric = "device_parallel_efficiency", .min = Budget::Bound{{0.8}, "0.8"}},
      {.metric = "device_load_balance", .min = Budget::Bound{{0.9}, "0.9"}},
      {.metric = "delay_device_idle",
       .under = "prepare",
       .max = Budget::Bound{{0.01, Measure::Unit::seconds}, "10 ms"}},
      {.metric = "device_wait", .min = Budget::Bound{{0.01, Measure::Unit::seconds}, "10 ms"}}};
  const auto verdicts = [&](const Recipe& recipe) {
    std::vector<bool> passed;
    for (const Check& check : check_budgets(simulate(recipe), rules)) passed.push_back(check.has_passed);
    return passed;
  };
  EXPECT_THAT(verdicts(on_devices({})), ElementsAre(true, true, true, true));
  EXPECT_THAT(verdicts(on_devices({late_host})), ElementsAre(false, true, false, true));
  EXPECT_THAT(verdicts(on_devices({slow_kernel})), ElementsAre(false, false, true, true));
}

TEST(DeviceComparisons, NameTheKernelAndTellWhatItsFixGained) {
  const Recipe recipe = on_devices({slow_kernel});
  const Comparison comparison = compare(
      2, [&](std::size_t index, bool) { return simulate(index == 0 ? recipe : fixed(recipe)); }, Scaling::strong);
  EXPECT_THAT(comparison.causes.at(0).title, HasSubstr("`update`"));
  EXPECT_NEAR(comparison.causes.at(0).before.slowest, 8 * 3 * 600e-6, 1e-3);  // on all streams of the device
  const Realisation realisation = comparison.realisation.value_or(Realisation());
  EXPECT_EQ(realisation.findings.at(0).fate, Fate::gone);
  EXPECT_NEAR(realisation.share().value_or(0), 1, 0.05);
  const auto runs = nlohmann::json::parse(comparison_json(comparison))["runs"];
  EXPECT_LT(runs[0]["efficiency"]["device"]["load_balance"], 0.8);
  EXPECT_GT(runs[1]["efficiency"]["device"]["load_balance"], 0.9);
}

}  // namespace
}  // namespace scout::test
