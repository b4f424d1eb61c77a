#include <CLI/CLI.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>

#include "analyzer/comm/network.hpp"
#include "cli/commands.hpp"
#include "cli/signals.hpp"
#include "io/output.hpp"
#include "scout/version.hpp"

namespace scout::cli {
namespace {

using Command = std::function<ExitStatus()>;

void add_scalasca_options(CLI::App& app, Options& options) {
  const std::string group = "Analyses (as in Scalasca; the last one given counts)";
  const auto add_switch = [&](const std::string& names, const std::string& help, auto set) {
    app.add_flag_function(
           names, [set](std::int64_t count) { set(count > 0); }, help)
        ->trigger_on_parse()
        ->group(group);
  };
  add_switch("--statistics,!--no-statistics", "Write trace.stat (default: on)",
             [&](bool on) { options.statistics = on; });
  add_switch("--critical-path,!--no-critical-path", "Find the critical path (default: on)",
             [&](bool on) { options.critical_path = on; });
  add_switch("--rootcause,!--no-rootcause", "Trace waits back to their causes (default: on)",
             [&](bool on) { options.root_causes = on; });
  add_switch("-s,--time-correct,!--no-time-correct", "Correct the clocks (default: if they drift)",
             [&](bool on) { options.time_correction = on ? TimeCorrection::always : TimeCorrection::never; });
  add_switch("--classic", "Find and trace only the waits that Scalasca does", [&](bool on) { options.classic = on; });
  add_switch("--single-pass", "Skip the critical path, the root causes and late receivers",
             [&](bool) { options.critical_path = options.root_causes = options.late_receiver = false; });
}

/// A focus that no run can have is refused before anything is recorded or replaced.
void add_focus(CLI::App& app, Focus& focus) {
  const std::string group = "Focus (only a part of the run)";
  const auto add_moment = [&](const char* name, std::optional<Moment>& moment, const char* help) {
    const auto set = [name, &moment, &focus](const std::string& given) {
      moment = Moment::parse(given);
      if (!moment) throw CLI::ValidationError(name, "give a time, such as 2.5s or 300ms, or a share up to 100%");
      try {
        focus.check();
      } catch (const Error& error) {
        throw CLI::ValidationError(error.what());
      }
    };
    app.add_option_function<std::string>(name, set, help)->type_name("TIME")->group(group);
  };
  add_moment("--from", focus.from, "From this time, such as 2.5s, or share, such as 10%");
  add_moment("--to", focus.to, "Up to this time or share");
  app.add_option("--within", focus.within, "While the run is in this function")
      ->check([](const std::string& name) { return name.empty() ? "give the name of a function" : ""; })
      ->type_name("FUNCTION")
      ->group(group);
  app.add_flag("--ignore-switch", focus.ignores_switch, "Also where MPI_Pcontrol turned the measurement off")
      ->group(group);
}

void add_ranks(CLI::App& app, std::optional<RankRange>& ranks, const char* help) {
  const auto set = [&ranks](const std::string& given) {
    const auto rank_in = [](std::string_view digits) {
      std::uint32_t rank = 0;
      const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), rank);
      if (error == std::errc() && end == digits.data() + digits.size()) return Rank{rank};
      throw CLI::ValidationError("--ranks", "give a rank or a range of ranks, such as 512-527");
    };
    const std::size_t dash = given.find('-');
    ranks = {rank_in(given.substr(0, dash)), rank_in(dash == std::string::npos ? given : given.substr(dash + 1))};
    if (ranks->first > ranks->last) throw CLI::ValidationError("--ranks", "give the lower rank first");
  };
  app.add_option_function<std::string>("--ranks", set, help)->type_name("FIRST-LAST");
}

void add_analyze(CLI::App& app, AnalyzeArguments& arguments) {
  app.add_option("EXPERIMENT", arguments.experiment,
                 "An experiment directory or an OTF2 anchor file (default: $SCOREP_EXPERIMENT_DIRECTORY)")
      ->type_name("");
  app.add_option("-o,--output", arguments.output, "Where the results go (default: beside the anchor)")
      ->type_name("DIR");
  app.add_flag("--hdf5", arguments.hdf5, "Also write scout.h5, with all values and every wait");
  app.add_flag("-q,--quiet", arguments.quiet, "Print nothing but errors");
  app.add_flag("-v,--verbose", arguments.verbose, "Also print the time, memory and traffic of each stage");
  add_ranks(app, arguments.options.drawn_ranks, "The ranks whose single calls the page holds (default: all)");
  add_focus(app, arguments.options.focus);
  add_scalasca_options(app, arguments.options);

  const std::string group = "Resources";
  app.add_option("--threads", arguments.threads, "Threads in each process (default: its share of the usable cores)")
      ->check(CLI::Range(1U, 4096U).description(""))
      ->type_name("N")
      ->group(group);
  app.add_option("--scratch", arguments.scratch, "Keep the large tables in files there")
      ->type_name("DIR")
      ->group(group);
  app.add_flag_function(
         "--mpi,!--no-mpi", [&](std::int64_t count) { arguments.use_mpi = count > 0; },
         "Use MPI (default: under a launcher)")
      ->trigger_on_parse()
      ->group(group);
  const auto place_sweeps = [&](const std::string& name) {
    arguments.options.sweep_placement = name == "spread" ? SweepPlacement::spread : SweepPlacement::gathered;
  };
  app.add_option_function<std::string>("--sweep", place_sweeps,
                                       "One thread walks the graphs of causes, or all (default: by the ranks)")
      ->check(CLI::IsMember({"gathered", "spread"}).description(""))
      ->type_name("gathered|spread")
      ->group(group);
}

ExitStatus analyze_default_experiment(AnalyzeArguments arguments) {
  const char* measured = std::getenv("SCOREP_EXPERIMENT_DIRECTORY");
  if (arguments.experiment.empty() && measured != nullptr) arguments.experiment = measured;
  if (arguments.experiment.empty()) throw CLI::RequiredError("EXPERIMENT");
  return analyze_command(arguments);
}

/// A command other than the analysis. Under a launcher only the first process runs it.
template <class Arguments>
std::pair<CLI::App&, Arguments&> add_command(CLI::App& app, Command& chosen, const std::string& name,
                                             const std::string& help, ExitStatus (*run)(const Arguments&)) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand(name, help)->group("Commands");
  command.callback([&chosen, arguments, run, name] {
    if (name != "run") end_cleanly_on_signals(false);  // a recorded program would inherit what is ignored
    chosen = [arguments, run] { return is_first_launched() ? run(*arguments) : ExitStatus::success; };
  });
  return {command, *arguments};
}

void add_examine(CLI::App& app, Command& chosen) {
  auto [command, arguments] = add_command(
      app, chosen, "examine", "Print the findings of a CUBE report, and write trace.cubex", examine_command);
  command.add_option("PATH", arguments.report, "An experiment directory or a CUBE4 report")->required()->type_name("");
  command.add_option("-o,--output", arguments.output, "Where the results go (default: beside the report)")
      ->type_name("DIR");
  command.add_option("--functions", arguments.functions, "List so many of the hottest functions")->type_name("N");
  command.add_flag("-q,--quiet", arguments.quiet, "Print nothing but errors");
}

void add_export(CLI::App& app, Command& chosen) {
  auto [command, arguments] = add_command(
      app, chosen, "export", "Write calls, waits, messages and the critical path for Perfetto", export_command);
  command.add_option("EXPERIMENT", arguments.experiment, "An experiment directory or an OTF2 anchor file")
      ->required()
      ->type_name("");
  command.add_option("-o,--output", arguments.output, "The file to write (default: scout.trace.json)")
      ->type_name("FILE");
  add_ranks(command, arguments.options.drawn_ranks, "The ranks to write (default: all)");
  add_focus(command, arguments.options.focus);
}

/// Where the program's command line starts in `scout run [OPTIONS] [--] COMMAND...`; otherwise `argc`. The parser must
/// not see it, since it gives brackets and some words a meaning of its own.
int start_of_recorded_command(int argc, char** argv) {
  if (argc < 2 || std::string_view(argv[1]) != "run") return argc;
  constexpr std::array with_values{"-o", "--output", "--from", "--to", "--within"};
  int next = 2;
  while (next < argc && argv[next][0] == '-') {
    const std::string_view option = argv[next++];
    if (option == "--") break;
    if (std::ranges::count(with_values, option) > 0) ++next;
  }
  return std::min(next, argc);
}

void add_run(CLI::App& app, Command& chosen, std::span<char*> recorded) {
  auto [command, arguments] =
      add_command(app, chosen, "run", "Record an MPI program, with no rebuild, and analyse it", run_command);
  command.add_option("COMMAND", arguments.command, "After --, as you would run it: mpiexec -np 8 ./app args")
      ->required(recorded.empty())
      ->type_name("");
  command.add_option("-o,--output", arguments.output, "The new experiment directory (default: scout_run_N)")
      ->type_name("DIR");
  add_focus(command, arguments.focus);
  command.add_flag("--no-analysis", arguments.only_record, "Only record, for a later analysis")
      ->excludes("--from", "--to", "--within", "--ignore-switch");
  arguments.command.assign(recorded.begin(), recorded.end());
}

void add_score(CLI::App& app, Command& chosen) {
  auto [command, arguments] = add_command(
      app, chosen, "score", "Estimate a trace from its Score-P profile, and propose a filter", score_command);
  command.add_option("PROFILE", arguments.profile, "An experiment directory or its profile.cubex")
      ->required()
      ->type_name("");
  command.add_option("-f,--filter", arguments.filter, "Estimate with this Score-P filter")->type_name("FILE");
  command.add_option("-o,--output", arguments.output, "Write that filter and the proposed rules")->type_name("FILE");
}

void add_diff(CLI::App& app, Command& chosen) {
  auto [command, arguments] =
      add_command(app, chosen, "diff", "Show what changed between runs, or how they scale", diff_command);
  command.add_option("RUN", arguments.runs, "Two or more experiments or reports")->required()->type_name("");
  command.add_flag("--json", arguments.json, "Print JSON");
  command.add_flag("--weak", arguments.is_weak, "The problem grows with the ranks (default: it stays the same)");
  add_focus(command, arguments.focus);
}

void add_baseline(CLI::App& app, Command& chosen) {
  auto [command, arguments] =
      add_command(app, chosen, "baseline", "Learn from runs what is normal, for scout check", baseline_command);
  command.add_option("RUN", arguments.runs, "Experiments or reports, at best five or more")->required()->type_name("");
  command.add_option("-o,--output", arguments.output, "The baseline to write")->required()->type_name("FILE");
  add_focus(command, arguments.focus);
}

void add_check(CLI::App& app, Command& chosen) {
  const auto added =
      add_command(app, chosen, "check", "Fail if a run is worse than a baseline, or breaks a rule", check_command);
  CLI::App& command = added.first;
  CheckArguments& arguments = added.second;
  // An empty name, as from an unset variable, must not turn a check off.
  const auto add_input = [&](const char* name, std::optional<std::filesystem::path>& file, const char* help) {
    const auto set = [&file](const std::string& given) { file = given; };
    return command.add_option_function<std::string>(name, set, help)->type_name("FILE");
  };
  command.add_option("RUN", arguments.run, "An experiment or a report")->required()->type_name("");
  CLI::Option* baseline = add_input("--baseline", arguments.baseline, "What scout baseline wrote");
  add_input("--rules", arguments.rules, "Budgets, in TOML");
  command.add_option("--junit", arguments.junit, "Also write the result as JUnit XML")->type_name("FILE");
  const auto set_tolerance = [&arguments](const std::string& given) {
    char* end = nullptr;
    const double percent = std::strtod(given.c_str(), &end);
    if (end == given.c_str() || end != std::string_view("%") || !(percent >= 0 && percent <= 1000)) {
      throw CLI::ValidationError("--tolerance", "give a percentage, such as 3%");
    }
    arguments.tolerance = percent / 100;
  };
  command
      .add_option_function<std::string>("--tolerance", set_tolerance,
                                        "The share of the run time that is always noise, such as 3%")
      ->needs(baseline)
      ->type_name("PERCENT");
  add_focus(command, arguments.focus);
}

/// For a command line that the parser has refused, and so may not have read to its end.
void fail_junit_in(std::span<char*> words, const std::string& reason) {
  constexpr std::string_view joined = "--junit=";
  CheckArguments arguments;
  for (std::string_view previous; const std::string_view word : words) {
    if (std::exchange(previous, word) == "--junit" && !word.starts_with('-')) arguments.junit = word;
    if (word.starts_with(joined)) arguments.junit = word.substr(joined.size());
  }
  try {
    if (is_own_output(arguments.junit, Format::junit)) fail_junit(arguments, reason);
  } catch (const Error& error) {
    report_failure(error);
  }
}

/// Lists a switch as "--name, --no-name", without the value that the parser keeps for it.
class HelpFormat : public CLI::Formatter {
 public:
  std::string make_option_name(const CLI::Option* option, bool is_positional) const override {
    std::string names = CLI::Formatter::make_option_name(option, is_positional);
    return boost::replace_all_copy(boost::replace_all_copy(names, "{false}", ""), ",", ", ");
  }
};

}  // namespace

ExitStatus run_command_line(int argc, char** argv) {
  CLI::App app("Finds the wait states of an MPI program, and their root causes, in its OTF2 trace.", "scout");
  app.formatter(std::make_shared<HelpFormat>())->get_formatter()->column_width(40);
  app.set_version_flag("--version", "scout " + std::string(version()));
  app.require_subcommand(0, 1);
  app.footer(
      "Exit status: 0 success, 1 a regression check failed, 2 usage, 3 input or output error, 4 partial result.");

  AnalyzeArguments analyze;
  add_analyze(app, analyze);
  Command chosen = [&] { return analyze_default_experiment(analyze); };
  const int own_arguments = start_of_recorded_command(argc, argv);
  add_run(app, chosen, {argv + own_arguments, argv + argc});
  add_score(app, chosen);
  add_examine(app, chosen);
  add_export(app, chosen);
  add_diff(app, chosen);
  add_baseline(app, chosen);
  add_check(app, chosen);

  try {
    app.parse(own_arguments, argv);
    // An option before a command would otherwise be ignored in silence.
    if (!app.get_subcommands().empty() && !app.parse_order().empty()) {
      throw CLI::ExcludesError(app.parse_order().front()->get_name(), "a command after it");
    }
    return chosen();
  } catch (const CLI::ParseError& error) {
    // If the others failed too, a launcher might kill the first process before it has spoken.
    if (!is_first_launched()) return ExitStatus::success;
    if (error.get_exit_code() == 0) return static_cast<ExitStatus>(app.exit(error));
    fail_junit_in(std::span(argv, argv + own_arguments), error.what());
    throw Error(std::string(error.what()) + ". See scout --help", ExitStatus::usage);
  }
}

}  // namespace scout::cli
