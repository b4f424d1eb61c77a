#include "run_facts.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <gelf.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <iterator>
#include <sstream>

#include "io/output.hpp"
#include "names.hpp"
#include "recording.hpp"
#include "scout/text.hpp"

namespace scout::recorder {
namespace {

namespace fs = std::filesystem;

std::string signal_name(int signal) {
  const std::map<int, std::string> names{{SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"},
                                         {SIGABRT, "SIGABRT"}, {SIGKILL, "SIGKILL"}, {SIGSEGV, "SIGSEGV"},
                                         {SIGTERM, "SIGTERM"}};
  return names.contains(signal) ? names.at(signal) : fmt::format("signal {}", signal);
}

std::string content_of(const fs::path& file) {
  std::ifstream stream(file);
  return {std::istreambuf_iterator<char>(stream), {}};
}

/// Such as "Open MPI v4.1.4". MPICH pads its "MPICH Version: 4.0.2" with spaces.
std::string mpi_name(const fs::path& logs) {
  std::string line;
  std::getline(std::ifstream(logs / recording::mpi_file), line);
  std::istringstream stream(line);
  std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
  std::erase(words, "Version:");
  return fmt::to_string(fmt::join(words, " "));
}

/// An executable that names no loader.
bool is_static(const std::string& file) {
  if (std::error_code ignored; !fs::is_regular_file(file, ignored) || access(file.c_str(), X_OK) != 0) return false;
  elf_version(EV_CURRENT);
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  Elf* elf = elf_begin(descriptor, ELF_C_READ, nullptr);
  bool lacks_loader = elf_kind(elf) == ELF_K_ELF;
  GElf_Phdr segment;
  for (int i = 0; lacks_loader && gelf_getphdr(elf, i, &segment) != nullptr; ++i)
    lacks_loader = segment.p_type != PT_INTERP;
  elf_end(elf);
  close(descriptor);
  return lacks_loader;
}

}  // namespace

RunFacts RunFacts::of_command(const fs::path& logs, std::size_t jobs) {
  RunFacts facts;
  std::ifstream(logs / recording::ending_file) >> facts.exit_status >> facts.signal;
  std::ifstream command(logs / recording::command_file);
  std::getline(std::getline(command, facts.provenance.date), facts.provenance.command);
  facts.provenance.mpi = mpi_name(logs);
  if (facts.signal != 0) facts.shortcomings.push_back("the run was ended by " + signal_name(facts.signal));
  if (jobs > 1) facts.shortcomings.push_back(fmt::format("this is only one of the command's {} MPI jobs", jobs));
  if (exists(logs / recording::other_mpi_file)) {
    facts.shortcomings.emplace_back("a job of the command uses another MPI, and was not recorded");
  }
  if (!content_of(logs / recording::ranks_file).empty() || exists(logs / recording::unanswered_file)) {
    facts.shortcomings.emplace_back("a job of the command lacked the recorder on some ranks, and was not recorded");
  } else if (const std::string failure = content_of(logs / recording::failure_file); !failure.empty()) {
    facts.shortcomings.push_back("the recorder could not start in a process of the command: " + failure);
  }
  return facts;
}

bool RunFacts::has_failed() const {
  const std::set<int> crashes{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};  // of the program, or of its launcher after it
  return signal == 0 ? exit_status != 0 && exit_status != 124 : crashes.contains(signal);
}

std::map<std::string, std::string> RunFacts::properties() const {
  std::map<std::string, std::string> all{
      {"SCOUT::INCOMPLETE", shortcomings.empty() ? "" : printable(shortcomings.front())},
      {"SCOUT::EXIT_STATUS", exit_status == 0 ? "" : std::to_string(exit_status)},
      {"SCOUT::PROGRAM", printable(fmt::to_string(fmt::join(programs, ", ")))},
      {"SCOUT::COMMAND", printable(provenance.command)},
      {"SCOUT::DATE", printable(provenance.date)},
      {"SCOUT::MPI", printable(provenance.mpi)},
      {"SCOUT::UNKNOWN_CALLS", fmt::to_string(fmt::join(unknown_calls, ","))}};
  std::erase_if(all, [](const auto& property) { return property.second.empty(); });
  return all;
}

void write_run_file(const fs::path& logs, const fs::path& experiment, RunFacts facts) {
  for (const auto& file : fs::directory_iterator(logs)) {
    if (file.path().stem() == recording::score_p_file) facts.programs.insert(program_name(content_of(file)));
  }
  std::string text;
  for (const auto& [key, value] : facts.properties()) text += fmt::format("{}={}\n", key, value);
  write_file(experiment / recording::run_file, text);
}

std::string why_nothing_was_recorded(const fs::path& logs, const std::vector<std::string>& command) {
  const auto has_file = [&](std::string_view prefix) {
    return std::any_of(fs::directory_iterator(logs), {},
                       [&](const fs::path& file) { return file.filename().string().starts_with(prefix); });
  };
  if (has_file(recording::score_p_file)) {
    return "the program has Score-P in it, which writes its trace only when the program ends normally. "
           "Anything else that it wrote is in " +
           logs.string();
  }
  if (const std::string library = content_of(logs / recording::other_mpi_file); !library.empty()) {
    return "the program uses another MPI (" + library + ") than this scout was built with. Build scout with that one";
  }
  if (const std::string failure = content_of(logs / recording::failure_file); !failure.empty()) {
    return "the recorder could not start: " + failure;
  }
  if (const auto program = std::ranges::find_if(command, is_static); program != command.end()) {
    return *program + " is linked statically, so the recorder cannot be loaded into it";
  }
  const std::string count = content_of(logs / recording::ranks_file);
  if (!count.empty() || has_file(recording::unanswered_file)) {
    return fmt::format("{} the recorder. Every node must see {} and {}, and `scout run` comes before the launcher",
                       count.empty() ? "rank 0 lacked" : "only " + count + " ranks had",
                       fs::read_symlink("/proc/self/exe").parent_path().string(),
                       absolute(logs).parent_path().string());
  }
  if (has_file(std::string(recording::ranks_file) + '.')) return "the program ended in MPI_Init";
  if (std::ranges::any_of(command, [](const std::string& word) { return word.find("LD_PRELOAD") != word.npos; })) {
    return "the command replaces LD_PRELOAD, which loads the recorder. Set that variable before `scout run`";
  }
  return "the program never called MPI_Init, and ran too briefly or in a script. Or it has its MPI library linked in "
         "statically, or was started without the "
         "LD_PRELOAD that `scout run` sets";
}

}  // namespace scout::recorder
