// What `scout diff` of two runs and `scout check` print, and the same for CI servers.
#include <fmt/format.h>

#include <pugixml.hpp>
#include <sstream>

#include "io/text/formats.hpp"
#include "io/text/layout.hpp"

namespace scout {
namespace {

constexpr std::size_t changes_shown = 5;

/// Adds the call paths of those items that a screen has room for.
void add_shown(std::vector<PathId>& shown, const auto& items) {
  for (const auto& item : std::span(items).first(std::min(items.size(), changes_shown))) shown.push_back(item.path);
}

std::string causes_text(std::span<const Change> causes, const NameTree& tree, std::span<const PathId> shown) {
  std::string text;
  for (std::size_t i = 0; i < std::min(causes.size(), changes_shown); ++i) {
    text +=
        fmt::format("{}. {}\n", i + 1, causes[i].title) + layout::wrapped("   in ", place_of(causes[i], tree, shown));
    for (const std::string& detail : causes[i].details) text += fmt::format("   {}\n", detail);
  }
  return text;
}

/// A label, and beside it the first few items.
std::string labelled(std::string_view label, const auto& items, auto describe, std::size_t most = changes_shown) {
  std::string text;
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i) {
    text += layout::wrapped(fmt::format("{:10}", i == 0 ? label : ""), std::invoke(describe, items[i]));
  }
  return items.size() > most ? text + fmt::format("{:10}and more\n", "") : text;
}

std::string comparison_table(const Comparison& comparison) {
  const ComparedRun& before = comparison.before();
  const ComparedRun& after = comparison.after();
  const auto dated = [](const ComparedRun& run) {
    return run.provenance.date.empty() ? run.name : run.name + ", recorded " + run.provenance.date;
  };
  std::string text = fmt::format("A: {}\nB: {}\n\n{:28}{:>10}{:>10}\n", dated(before), dated(after), "", "A", "B");
  const auto row = [&](std::string_view label, const auto& first, const auto& second, const std::string& more = "") {
    text += fmt::format("{:28}{:>10}{:>10}{}\n", label, first, second, more);
  };
  const auto times = [&](std::string_view label, double first, double second) {
    const double growth = std::abs(second / first - 1) < 0.0005 ? 0 : second / first - 1;
    const std::string change = fmt::format("   {}{}", growth > 0 ? "+" : "", format_percent(growth));
    row(label, format_seconds(first), format_seconds(second), first > 0 ? change : "");
  };
  const auto ratios = [&](std::string_view label, std::optional<double> first, std::optional<double> second) {
    if (first && second) row(label, fmt::format("{:.2f}", *first), fmt::format("{:.2f}", *second));
  };

  const bool has_threads = before.threads > before.ranks || after.threads > after.ranks;
  row("Ranks", format_count(before.ranks, ""), format_count(after.ranks, ""));
  if (has_threads) row("Threads", format_count(before.threads, ""), format_count(after.threads, ""));
  times("Run time", before.run_time, after.run_time);
  if (before.has_waits && after.has_waits) {
    times(has_threads ? "Waiting per thread" : "Waiting per rank", before.waiting, after.waiting);
  }
  if (!before.efficiency || !after.efficiency) return text;

  const std::string indent = before.scalability ? "  " : "";
  const Efficiency& first = *before.efficiency;
  const Efficiency& second = *after.efficiency;
  if (before.scalability && after.scalability) {
    ratios("Speedup", before.scalability->speedup, after.scalability->speedup);
    ratios("Global efficiency", before.scalability->global, after.scalability->global);
    ratios("  Computation scalability", before.scalability->computation, after.scalability->computation);
  }
  ratios(indent + "Parallel efficiency", first.overall.parallel, second.overall.parallel);
  ratios(indent + "  Load balance", first.overall.load_balance, second.overall.load_balance);
  ratios(indent + "  Communication", first.overall.communication, second.overall.communication);
  ratios(indent + (has_threads ? "    MPI serialisation" : "    Serialisation"), first.serialisation,
         second.serialisation);
  ratios(indent + (has_threads ? "    MPI transfer" : "    Transfer"), first.transfer, second.transfer);
  if (first.device && second.device) {
    ratios("Device efficiency", first.device->parallel, second.device->parallel);
    ratios("  Load balance", first.device->load_balance, second.device->load_balance);
    ratios("  Communication", first.device->communication, second.device->communication);
    ratios("  Orchestration", first.device->orchestration, second.device->orchestration);
  }
  return text;
}

/// By check. They share one screen, so their call paths are told apart in one tree.
std::vector<std::string> explanations_of(std::span<const Check> given) {
  std::vector<Check> checks(given.begin(), given.end());
  NameTree tree;
  std::vector<PathId> shown;
  for (Check& check : checks) {
    for (std::vector<Change>* changes : {&check.causes, &check.waits}) {
      for (Change& change : *changes) change.path = tree.add(check.tree.names_of(change.path));
      add_shown(shown, *changes);
    }
  }
  std::vector<std::string> explanations;
  for (const Check& check : checks) {
    const bool is_unexplained = !check.has_passed && check.group == "baseline" && check.causes.empty();
    explanations.push_back(
        (is_unexplained ? "No single function is slower beyond its noise.\n" : causes_text(check.causes, tree, shown)) +
        labelled("Shows as", check.waits, [&](const Change& wait) { return wait_sentence(wait, tree, shown); }));
  }
  return explanations;
}

struct JunitCase {
  std::string group;
  std::string name;
  std::string outcome;  ///< the name of its element
  std::string text;
  std::string message;
};

std::string junit_suite(const std::string& run, const std::vector<JunitCase>& cases) {
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  suite.append_attribute("name") = ("scout check " + printable(run)).c_str();
  suite.append_attribute("tests") = cases.size();
  suite.append_attribute("failures") = std::ranges::count(cases, "failure", &JunitCase::outcome);
  suite.append_attribute("errors") = std::ranges::count(cases, "error", &JunitCase::outcome);
  for (const auto& [group, name, outcome, text, message] : cases) {
    pugi::xml_node test = suite.append_child("testcase");
    test.append_attribute("classname") = ("scout." + group).c_str();
    test.append_attribute("name") = name.c_str();
    pugi::xml_node result = test.append_child(outcome.c_str());
    result.text() = text.c_str();
    if (outcome != "system-out") result.append_attribute("message") = message.c_str();
  }
  std::ostringstream stream;
  document.save(stream, "  ");
  return stream.str();
}

}  // namespace

std::string comparison_screen(const Comparison& comparison) {
  std::string text = comparison_table(comparison) + '\n';
  if (comparison.realisation) text += realisation_text(*comparison.realisation, "B") + '\n';
  if (comparison.before().threads != comparison.after().threads) {
    text += comparison.scaling == Scaling::weak
                ? "Weak scaling: each thread should take as long as in A.\n"
                : "Strong scaling (otherwise add --weak). Below, A's times are scaled ideally to the size of B.\n";
  }
  // Below a tenth of the largest, a change is mostly noise.
  std::span causes(comparison.causes);
  const auto is_minor = [&](const Change& change) {
    return 10 * std::abs(change.seconds) < std::abs(causes[0].seconds);
  };
  causes = {causes.begin(), std::ranges::find_if(causes, is_minor)};
  std::vector<PathId> shown;
  add_shown(shown, causes);
  add_shown(shown, comparison.waits);
  add_shown(shown, comparison.added);
  add_shown(shown, comparison.vanished);
  text += causes.empty() ? "No call path's own time changed by more than 0.1% of the run time.\n"
                         : causes_text(causes, comparison.tree, shown);

  const auto wait = [&](const Change& one) { return wait_sentence(one, comparison.tree, shown); };
  const auto branch = [&](const Subtree& one) {
    return fmt::format("{}: {}", comparison.tree.format(one.path, shown), format_seconds(one.seconds));
  };
  const std::string lists = labelled("Waiting", comparison.waits, wait) + labelled("New", comparison.added, branch) +
                            labelled("Vanished", comparison.vanished, branch) +
                            labelled("Note", comparison.notes, std::identity(), comparison.notes.size());
  return lists.empty() ? text : text + '\n' + lists;
}

std::string checks_screen(std::span<const Check> checks) {
  const std::vector<std::string> explanations = explanations_of(checks);
  std::string text;
  for (std::size_t i = 0; i < checks.size(); ++i) {
    const Check& check = checks[i];
    text += fmt::format("{}  {}: {}\n", check.has_passed ? "pass" : "FAIL", check.name, check.result);
    // The run time and the waiting have the same explanation.
    if (i + 1 < checks.size() && explanations[i] == explanations[i + 1]) continue;
    std::istringstream lines(explanations[i]);
    for (std::string line; std::getline(lines, line);) text += fmt::format("      {}\n", line);
  }
  for (const Check& check : checks) {
    for (const std::string& note : check.notes) text += layout::wrapped("note  ", note);
  }
  const auto failures = std::ranges::count(checks, false, &Check::has_passed);
  return text + (failures == 0 ? fmt::format("\n{} passed.\n", format_count(checks.size(), "check"))
                               : fmt::format("\n{} of {} failed.\n", failures, format_count(checks.size(), "check")));
}

std::string checks_junit(const std::string& run, std::span<const Check> checks) {
  const std::vector<std::string> explanations = explanations_of(checks);
  std::vector<JunitCase> cases;
  for (const Check& check : checks) {
    cases.push_back({check.group, check.name, check.has_passed ? "system-out" : "failure",
                     check.result + '\n' + explanations[cases.size()],
                     check.causes.empty() ? check.result : check.causes[0].title});
    for (const std::string& note : check.notes) cases.back().text += note + '\n';
  }
  return junit_suite(run, cases);
}

std::string error_junit(const std::string& run, const std::string& message) {
  return junit_suite(run, {{"check", "input", "error", printable(message), printable(message)}});
}

}  // namespace scout
