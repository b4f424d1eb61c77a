// What `scout diff` prints for more than two runs: a scaling study, or a history of runs of one size.
#include <fmt/format.h>

#include "io/text/formats.hpp"
#include "io/text/layout.hpp"

namespace scout {
namespace {

using layout::Row;
using layout::wrapped;

/// A to Z, and then AA.
std::string letter_of(std::size_t run) {
  constexpr std::size_t letters = 26;
  return (run < letters ? "" : letter_of(run / letters - 1)) + static_cast<char>('A' + run % letters);
}

std::string ratio_cell(std::optional<double> ratio) {
  return ratio ? fmt::format("{:.{}f}", *ratio, *ratio < 1000 ? 2 : 0) : "-";
}

class SeriesScreen {
 public:
  explicit SeriesScreen(const Comparison& comparison)
      : comparison_(comparison),
        runs_(comparison.runs),
        last_(letter_of(runs_.size() - 1)),
        is_history_(have_same_size(comparison.before(), comparison.after())),
        has_threads_(std::ranges::any_of(runs_, [](const ComparedRun& run) { return run.threads > run.ranks; })),
        peer_(has_threads_ ? "thread" : "rank") {
    // Below a tenth of the largest, a change is mostly noise.
    constexpr std::size_t most_of_each = 3;
    double largest = 0;
    for (const auto* list : {&comparison.causes, &comparison.waits}) {
      if (!list->empty()) largest = std::max(largest, std::abs(list->front().seconds));
    }
    for (const auto* list : {&comparison.causes, &comparison.waits}) {
      for (const Change& change : std::span(*list).first(std::min(list->size(), most_of_each))) {
        if (&change != list->data() && 10 * std::abs(change.seconds) < largest) break;
        changes_.push_back(&change);
        paths_.push_back(change.path);
      }
    }
  }

  [[nodiscard]] std::string text() const {
    std::string notes;
    for (const std::string& note : comparison_.notes)
      notes += wrapped(notes.empty() ? "Note      " : "          ", note);
    const std::string gains = comparison_.realisation ? realisation_text(*comparison_.realisation, last_) + '\n' : "";
    return runs_table() + legend() + '\n' + gains + limit() + changes() + (notes.empty() ? "" : '\n' + notes);
  }

 private:
  [[nodiscard]] Row start_of_row(std::size_t index) const {
    Row row{letter_of(index), format_count(runs_[index].ranks, "")};
    if (has_threads_) row.push_back(format_count(runs_[index].threads, ""));
    return row;
  }

  [[nodiscard]] Row start_of_heading() const { return has_threads_ ? Row{"", "Ranks", "Threads"} : Row{"", "Ranks"}; }

  /// Otherwise it is just serialisation times transfer.
  [[nodiscard]] bool needs_communication() const {
    return has_threads_ ||
           !std::ranges::all_of(runs_, [](const auto& run) { return run.efficiency && run.efficiency->transfer; });
  }

  [[nodiscard]] std::string runs_table() const {
    std::vector<Row> rows{start_of_heading()};
    for (std::size_t index = 0; index < runs_.size(); ++index) rows.push_back(start_of_row(index));
    const auto column = [&](const char* title, auto cell_of) {
      rows[0].emplace_back(title);
      for (std::size_t index = 0; index < runs_.size(); ++index) rows[index + 1].push_back(cell_of(runs_[index]));
    };
    const auto ratios = [&](const char* title, auto group, auto ratio_of) {
      column(title, [&](const ComparedRun& run) {
        const auto& known = run.*group;
        return known ? ratio_cell(std::invoke(ratio_of, *known)) : ratio_cell({});
      });
    };
    const auto overall = [&](const char* title, double Efficiency::Factors::*factor) {
      ratios(title, &RunFigures::efficiency, [=](const Efficiency& of) { return of.overall.*factor; });
    };
    column("Run time", [](const ComparedRun& run) { return format_seconds(run.run_time); });
    ratios("Speedup", &ComparedRun::scalability, &Scalability::speedup);
    ratios("Global", &ComparedRun::scalability, &Scalability::global);
    ratios("Comp", &ComparedRun::scalability, &Scalability::computation);
    overall("Parallel", &Efficiency::Factors::parallel);
    overall("Balance", &Efficiency::Factors::load_balance);
    if (needs_communication()) overall("Comm", &Efficiency::Factors::communication);
    ratios("Serial", &RunFigures::efficiency, &Efficiency::serialisation);
    ratios("Transfer", &RunFigures::efficiency, &Efficiency::transfer);
    if (std::ranges::any_of(runs_, [](const auto& run) { return run.efficiency && run.efficiency->device; })) {
      ratios("Devices", &RunFigures::efficiency,
             [](const Efficiency& of) { return of.device ? std::optional(of.device->parallel) : std::nullopt; });
    }

    // The names go into the table if they fit, and else above it.
    std::vector<Row> named = rows;
    std::string names;
    for (std::size_t index = 0; index < runs_.size(); ++index) {
      named[index + 1][0] += ": " + runs_[index].name;
      names += wrapped(letter_of(index) + ": ", runs_[index].name);
    }
    const std::string text = layout::table(named);
    return text.find('\n') <= layout::line_width ? text : names + '\n' + layout::table(rows);
  }

  [[nodiscard]] std::string legend() const {
    const char* factors = has_threads_            ? "Communication. Serialisation and Transfer are MPI's part of that"
                          : needs_communication() ? "Communication, which is Serialisation x Transfer"
                                                  : "Serialisation x Transfer";
    return fmt::format(
        "\nGlobal efficiency = Computation scalability x Parallel efficiency.\nParallel = load Balance x {}.\n",
        factors);
  }

  [[nodiscard]] std::string limit() const {
    const char* kind = is_history_                            ? "All runs have one size."
                       : comparison_.scaling == Scaling::weak ? "Weak scaling."
                                                              : "Strong scaling (otherwise add --weak).";
    if (const std::optional<ScalingLimit>& limit = comparison_.limit) {
      return wrapped("", fmt::format("{} From A to {}, {} falls most: {:.2f} -> {:.2f}.", kind, last_, limit->title,
                                     limit->before, limit->after));
    }
    return comparison_.after().scalability ? fmt::format("{} From A to {}, no efficiency falls by 2%.\n", kind, last_)
                                           : fmt::format("{}\n", kind);
  }

  [[nodiscard]] std::string describe(const Change& change) const {
    const std::string measure = change.part == &Load::slowest  ? fmt::format("time on the slowest {}", peer_)
                                : change.part == &Load::caused ? fmt::format("waiting caused per {}", peer_)
                                : change.part == &Load::mean   ? fmt::format("time per {}", peer_)
                                                               : fmt::format("{} per {}", change.title, peer_);
    const std::string place = place_of(change, comparison_.tree, paths_);
    const std::string seconds = format_seconds(std::abs(change.seconds));
    // The work may only have moved, as into a parallel region.
    if (change.before.mean + change.before.waiting == 0)
      return fmt::format("{}: {}, {}; A has no time there", place, measure, seconds);
    return fmt::format("{}: {}, {} {} than {}", place, measure, seconds, change.seconds > 0 ? "more" : "less",
                       is_history_ ? "in A" : "ideal");
  }

  [[nodiscard]] std::string changes() const {
    if (changes_.empty()) {
      return fmt::format("No call path {} by more than 0.1% of the run time.\n",
                         is_history_ ? "changed" : "exceeds ideal scaling");
    }
    std::string text = is_history_ ? fmt::format("\nWhat has changed most in {}:\n", last_)
                                   : fmt::format("\nWhat costs most in {}, beyond A's times scaled ideally:\n", last_);
    std::vector<Row> rows{start_of_heading()};
    for (std::size_t number = 0; const Change* change : changes_) {
      text += wrapped(fmt::format("{}. ", ++number), describe(*change));
      rows[0].push_back(fmt::format("{}.", number));
    }
    for (std::size_t index = 0; const ComparedRun& run : runs_) {
      Row& row = rows.emplace_back(start_of_row(index++));
      for (const Change* change : changes_) {
        const double seconds = run.loads[change->path].*change->part;
        const double share = run.run_time > 0 ? seconds / run.run_time : 0;
        row.push_back(fmt::format("{} {:3.0f}%", format_seconds(seconds), 100 * share));
      }
    }
    return text + "\nThe same in each run, and as a share of its run time:\n" + layout::table(fitted(std::move(rows)));
  }

  /// Without the sizes, which the first table has too, if there is no room for them.
  [[nodiscard]] std::vector<Row> fitted(std::vector<Row> rows) const {
    if (layout::table(rows).find('\n') <= layout::line_width) return rows;
    for (Row& row : rows) row.erase(row.begin() + 1, row.begin() + std::ssize(start_of_heading()));
    return rows;
  }

  const Comparison& comparison_;
  const std::vector<ComparedRun>& runs_;
  std::string last_;  ///< the letter of the last run
  bool is_history_;
  bool has_threads_;
  std::string_view peer_;
  std::vector<const Change*> changes_;  ///< those that are shown
  std::vector<PathId> paths_;           ///< theirs
};

}  // namespace

std::string series_screen(const Comparison& comparison) { return SeriesScreen(comparison).text(); }

}  // namespace scout
