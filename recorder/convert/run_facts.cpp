#include "run_facts.hpp"

#include <fmt/format.h>

#include <csignal>
#include <fstream>

#include "io/output.hpp"
#include "program.hpp"
#include "recording.hpp"
#include "scout/text.hpp"

namespace scout::recorder {
namespace {

std::string signal_name(int signal) {
  const std::map<int, std::string> names{{SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"},
                                         {SIGABRT, "SIGABRT"}, {SIGKILL, "SIGKILL"}, {SIGSEGV, "SIGSEGV"},
                                         {SIGTERM, "SIGTERM"}};
  return names.contains(signal) ? names.at(signal) : fmt::format("signal {}", signal);
}

std::string content_of(const std::filesystem::path& file) {
  std::ifstream stream(file);
  return {std::istreambuf_iterator<char>(stream), {}};
}

}  // namespace

RunFacts RunFacts::of_command(const std::filesystem::path& logs, std::size_t jobs) {
  RunFacts facts;
  std::ifstream(logs / recording::ending_file) >> facts.exit_status >> facts.signal;
  if (facts.signal != 0) facts.shortcomings.push_back("the run was ended by " + signal_name(facts.signal));
  if (jobs > 1) facts.shortcomings.push_back(fmt::format("this is only one of the command's {} MPI jobs", jobs));
  if (exists(logs / recording::other_mpi_file)) {
    facts.shortcomings.emplace_back("a job of the command uses another MPI, and was not recorded");
  }
  if (!content_of(logs / recording::roll_file).empty() || exists(logs / recording::unanswered_file)) {
    facts.shortcomings.emplace_back("a job of the command lacked the recorder on some ranks, and was not recorded");
  } else if (const std::string failure = content_of(logs / recording::failure_file); !failure.empty()) {
    facts.shortcomings.push_back("the recorder could not start in a process of the command: " + failure);
  }
  return facts;
}

std::map<std::string, std::string> RunFacts::properties() const {
  std::map<std::string, std::string> all{
      {"SCOUT::INCOMPLETE", shortcomings.empty() ? "" : printable(shortcomings.front())},
      {"SCOUT::EXIT_STATUS", exit_status == 0 ? "" : std::to_string(exit_status)},
      {"SCOUT::PROGRAM", printable(fmt::to_string(fmt::join(programs, ", ")))},
      {"SCOUT::UNKNOWN_CALLS", fmt::to_string(fmt::join(unknown_calls, ","))}};
  std::erase_if(all, [](const auto& property) { return property.second.empty(); });
  return all;
}

void write_run_file(const std::filesystem::path& logs, const std::filesystem::path& experiment, RunFacts facts) {
  for (const auto& note : std::filesystem::directory_iterator(logs)) {
    if (note.path().stem() == recording::score_p_file) facts.programs.insert(program_name(content_of(note)));
  }
  std::string text;
  for (const auto& [key, value] : facts.properties()) text += fmt::format("{}={}\n", key, value);
  write_file(experiment / recording::run_file, text);
}

}  // namespace scout::recorder
