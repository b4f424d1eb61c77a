// `scout examine`: the derived report and the findings of a report that exists already.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "io/examine.hpp"

namespace scout::cli {

ExitStatus examine_command(const ExamineArguments& arguments) {
  const auto [directory, files, kept, findings, is_partial] =
      examine(find_report(arguments.report), arguments.output, arguments.functions);
  for (const std::string& reason : kept) {
    fmt::print(stderr, "scout: {}, so it stays. To get scout's, use --output DIR\n", printable(reason));
  }
  if (!arguments.quiet) {
    fmt::print("{}", findings);
    if (!files.empty()) fmt::print("\nWrote {} in {}\n", fmt::join(files, ", "), printable(directory.string()));
  }
  return is_partial ? ExitStatus::partial : ExitStatus::success;
}

}  // namespace scout::cli
