#include "support/experiment.hpp"

#include <chrono>
#include <csignal>
#include <thread>

#include "generator/generator.hpp"

namespace scout::test {
namespace {

bool appears_soon(const std::filesystem::path& file) {
  for (int wait = 0; wait < 20'000 && !exists(file); ++wait) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return exists(file);
}

/// Some launchers start their ranks through a proxy.
pid_t first_leaf_below(pid_t parent) {
  const Outcome children = run({"pgrep", "--oldest", "--parent", std::to_string(parent)});
  return children.status == 0 ? first_leaf_below(std::stoi(children.out)) : parent;
}

}  // namespace

testing::AssertionResult ended_with(const Outcome& outcome, int status, std::string_view message) {
  const std::size_t first = outcome.err.find(message);
  const bool says_it_once = message.empty() || (first != std::string::npos && first == outcome.err.rfind(message));
  if (outcome.status == status && says_it_once) return testing::AssertionSuccess();
  return testing::AssertionFailure() << outcome;
}

std::string earlier_report() {
  return read_text(source_directory / "tests/regression/version-1/scout.cubex").substr(0, 512);
}

std::unique_ptr<Job> ExperimentTest::catch_at_work(unsigned processes) {
  // On a busy machine the analysis can be over before this process runs again. Then a longer one gets a try.
  for (std::uint64_t events = 1'000'000; events <= 16'000'000; events *= 4) {
    const std::filesystem::path trace = directory / std::to_string(events);
    generator::generate({.shape = "ring", .events = events}, trace);
    create_directories(output);
    write_text(output / "scout.cubex", earlier_report());
    auto job = std::make_unique<Job>(std::vector<std::string>{scout_program, "--output", output, trace},
                                     Launch{.processes = processes, .seconds = 30});
    if (!appears_soon(output / "scout.previous/scout.cubex")) continue;
    stopped = processes == 0 ? job->pid() : first_leaf_below(job->pid());
    kill(stopped, SIGSTOP);
    if (!exists(output / "scout.cubex")) return job;
    kill(stopped, SIGCONT);
    job->wait();
  }
  throw std::runtime_error("no analysis was caught at work");
}

}  // namespace scout::test
