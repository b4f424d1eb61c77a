// Logs that an earlier release left unconverted. They are spelt out in words of 32 bits, so that they cannot change
// along with the format.
#include "recording.hpp"

namespace scout::test {
namespace {

using Log = std::vector<std::uint32_t>;

enum StoredFunction : std::uint32_t { init = 0, finalize = 2, iprobe = 22, barrier = 41 };

/// Of rank 0 of 1.
Log log_of_version(std::uint32_t version) {
  Log log{0x74756f63, version << 24 | 0x676f6c, 0, 1};
  log.resize(88);
  return log;
}

/// A site, an enter and a leave. The calls last 40 ns, and are 60 ns apart.
void add_call(Log& log, std::uint32_t site, StoredFunction function) {
  log.insert(log.end(), {0x303, function, 0, 0x405, site, 100 * site + 10, 0, 0x306, 100 * site + 50, 0});
}

void store(const Log& log, const fs::path& logs) {
  create_directories(logs / "1");
  write_text(logs / "roll", "");
  write_text(logs / "1/0.0", std::string(reinterpret_cast<const char*>(log.data()), 4 * log.size()));
}

TEST_F(Recording, ConvertsTheLogsOfTheFirstRelease) {
  Log log = log_of_version(1);
  for (std::uint32_t site = 0; const StoredFunction function : {init, barrier, finalize})
    add_call(log, site++, function);
  store(log, experiment / "logs");
  write_text(experiment / "logs/1/notes.txt", "mine");
  const Outcome outcome = run_scout({experiment});
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(result().value("visits", "MPI_Barrier", Rank{0}), 1);
  EXPECT_THAT(list_directory(experiment / "logs/1"), ElementsAre("notes.txt"));
}

TEST_F(Recording, KeepsTheIdleTimeBeforeALastPollOfTheSecondFormat) {
  for (const std::uint32_t is_idle : {0U, 1U}) {
    Log log = log_of_version(2);
    add_call(log, 0, init);
    add_call(log, 1, iprobe);
    log.insert(log.end(), {0x218, is_idle});  // the next call ends the run of polls
    add_call(log, 2, iprobe);
    add_call(log, 3, finalize);
    log.insert(log.end(), {0x415, 1, 4, 0});  // the process ends, and its one log has four calls
    experiment = folder / std::to_string(is_idle);
    store(log, experiment / "scout.logs");
    const Outcome outcome = run_scout({experiment});
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_NEAR(sum("time", "code between MPI_Iprobe and MPI_Iprobe"), 60e-9, 1e-12);
    const std::string definitions = run({"otf2-print", "-G", experiment / "traces.otf2"}).out;
    EXPECT_EQ(definitions.find("THREAD_WAIT") != definitions.npos, is_idle == 1) << definitions;
  }
}

}  // namespace
}  // namespace scout::test
