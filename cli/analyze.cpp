// `scout EXPERIMENT`: analyses a trace, writes the results and prints the findings.
#include <fmt/format.h>

#include "analyzer/analysis.hpp"
#include "analyzer/comm/network.hpp"
#include "cli/commands.hpp"
#include "cli/logs.hpp"
#include "cli/progress_display.hpp"
#include "cli/signals.hpp"
#include "scout/text.hpp"

namespace scout::cli {
namespace {

ExitStatus analyze_on(Network& network, const AnalyzeArguments& arguments) {
  Progress progress;
  std::optional<ProgressDisplay> display;
  WrittenResults written;
  std::string stages;
  run_workers(network, arguments.threads, [&](Exchange& exchange) {
    if (exchange.is_leader()) Pages::use_scratch(arguments.scratch);
    if (exchange.is_first()) convert_leftover_logs(arguments.experiment);
    if (exchange.is_first() && !arguments.quiet) display.emplace(progress);
    const OutputOptions output{arguments.output, arguments.hdf5};
    WrittenResults own = write_results(exchange, arguments.experiment, arguments.options, output, progress);
    const std::vector<StageCost> costs = progress.costs(exchange);
    if (exchange.is_leader()) written = std::move(own);
    if (exchange.is_first() && arguments.verbose)
      stages = "\n" + stage_table(costs, exchange.processes(), exchange.threads());
  });
  display.reset();

  const bool speaks = network.process() == 0;
  if (speaks && !arguments.quiet) {
    fmt::print("{}\nWrote {} in {}\n{}", written.findings, fmt::join(written.files, ", "),
               printable(written.directory.string()), stages);
  }
  std::fflush(stdout);
  if (written.why_partial.empty()) return ExitStatus::success;
  if (speaks) fmt::print(stderr, "scout: the result is partial: {}\n", written.why_partial);
  return ExitStatus::partial;
}

}  // namespace

ExitStatus analyze_command(const AnalyzeArguments& arguments) {
  const bool wants_mpi = arguments.use_mpi.value_or(is_launched());
  const bool is_spent = wants_mpi && is_launched() && !claim_launched_task();
  if (is_spent && !is_first_launched()) return ExitStatus::success;
  if (is_spent) fmt::print(stderr, "scout: this launch has used MPI already, so its first process works alone\n");
  if (wants_mpi) spare_network_on_one_node();
  // Ending MPI waits for all processes, so the first has spoken before a launcher sees any exit.
  Network network(wants_mpi && !is_spent);
  const bool speaks = network.process() == 0;
  end_cleanly_on_signals(speaks);
  try {
    return analyze_on(network, arguments);
  } catch (const Error& error) {
    return speaks ? report_failure(error) : error.status();
  }
}

}  // namespace scout::cli
