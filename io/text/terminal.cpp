#include <fmt/format.h>

#include <sstream>

#include "io/text/formats.hpp"
#include "io/text/layout.hpp"

namespace scout {
namespace {

constexpr std::size_t findings_in_full = 3;
constexpr std::size_t waits_shown = 3;
constexpr std::size_t items_shown = 5;  // of a list of files or functions

class Screen {
 public:
  Screen(const Dimensions& dimensions, const Summary& summary, const Assessment& assessment)
      : dimensions_(dimensions), summary_(summary), assessment_(assessment) {
    for (const Wait& wait : assessment.waits) paths_.push_back(wait.place.path);
    for (const Finding& finding : assessment.findings) {
      paths_.push_back(finding.cause.path);
      for (const Wait& wait : finding.chain) paths_.push_back(wait.place.path);
    }
  }

  std::string write(std::optional<std::size_t> functions) && {
    write_heading();
    write_findings();
    text_ += '\n';
    write_main_part();
    write_time();
    write_efficiency();
    write_waits();
    write_functions(functions);
    write_caveats();
    write_defects();
    return std::move(text_);
  }

 private:
  /// The text starts beside the label, and wraps below itself at a `gap`, which ends in a space.
  void paragraph(std::string_view label, std::string_view text, std::string_view gap = " ") {
    const std::size_t room = layout::line_width - label.size() - gap.size() + 1;
    text_ += label;
    while (text.size() > room) {
      const std::size_t end = std::min(text.rfind(gap, room), text.find(gap, room));
      if (end == std::string_view::npos) break;
      text_.append(text.substr(0, end + gap.size() - 1)).append("\n").append(label.size(), ' ');
      text.remove_prefix(end + gap.size());
    }
    text_.append(text).append("\n");
  }

  static std::string margin(std::string_view label) { return fmt::format("{:13}", label); }
  void entry(std::string_view label, std::string_view text) { paragraph(margin(label), text); }

  void amount(std::string_view label, double seconds, std::string_view text) {
    paragraph(fmt::format("{}{:>7}  ", margin(label), format_seconds(seconds)), text);
  }

  [[nodiscard]] std::string share(double seconds) const { return format_percent(seconds / assessment_.allocation); }

  [[nodiscard]] std::string describe_wait(const Wait& wait) const {
    return fmt::format("{} in {} on {}", wait.name, format_path(dimensions_, wait.place.path, paths_),
                       format_ranks(dimensions_, wait.place));
  }

  void write_heading() {
    const System& system = dimensions_.system;
    const auto threads = std::ranges::count(system.locations, false, &Location::is_accelerator);
    text_ += format_count(system.processes.size(), "rank");
    if (threads > std::ssize(system.processes))
      text_ += ", " + format_count(static_cast<std::size_t>(threads), "thread");
    if (assessment_.efficiency && assessment_.efficiency->device)
      text_ += ", " + format_count(assessment_.efficiency->times.devices.count, "device");
    text_ += ", " + format_seconds(assessment_.duration);
    if (summary_.events > 0) text_ += ", " + format_count(summary_.events, "event");
    text_ += fmt::format(": an allocation of {}.\n", format_seconds(assessment_.allocation));

    if (const std::span files(summary_.damaged_files); !files.empty()) {
      const std::size_t shown = std::min(files.size(), items_shown);
      paragraph("",
                fmt::format("This result is PARTIAL, because of damage to {}{}.", fmt::join(files.first(shown), ", "),
                            shown < files.size() ? " and " + format_count(files.size() - shown, "more file") : ""));
    }
    if (summary_.find(DefectKind::incomplete_run) != nullptr) {
      paragraph("", fmt::format("This result is PARTIAL: {}.", summary_.why_partial()));
    }
    if (summary_.part) paragraph("", summary_.about_part());
    paragraph("", assessment_.verdict);
  }

  void write_main_part() {
    const std::optional<MainPart>& part = summary_.main_part;
    if (!part) return;
    const auto length = [](double seconds, std::string_view name) {
      return seconds > 0 ? fmt::format("{} of {}", format_seconds(seconds), name) : "";
    };
    std::vector parts{length(part->start_up, "start-up"), length(part->end - part->begin, "repeated steps"),
                      length(part->ending, "ending")};
    std::erase(parts, "");
    entry("Parts", fmt::format("{}.", fmt::join(parts, ", then ")));
    entry("", "To see only the steps, analyse it with " + part->focus().options());
  }

  /// What a finding is worth, as a share of the first. One that the first hides is worth what both gain.
  [[nodiscard]] double weight_of(std::size_t i) const {
    const std::vector<Finding>& findings = assessment_.findings;
    if (i == 0) return 1;
    const std::optional<Gain>& gain = findings[i].gain;
    const std::optional<Gain>& first = findings[0].gain;
    if (!gain) return findings[i].seconds / findings[0].seconds;
    return first && first->seconds > 0 ? std::max(added_gain(findings, i), gain->seconds) / first->seconds : 1;
  }

  /// Those that are much smaller than the first get one line each.
  void write_findings() {
    const std::vector<Finding>& findings = assessment_.findings;
    bool follows_a_block = true;
    for (std::size_t i = 0; i < findings.size(); ++i) {
      const bool in_full = i < findings_in_full && weight_of(i) >= 1.0 / 3;
      if (std::exchange(follows_a_block, in_full)) text_ += '\n';
      paragraph(fmt::format("{}. ", i + 1), findings[i].title + (in_full ? "" : fmt::format(" ({})", worth_of(i))));
      if (in_full) write_finding(findings[i]);
    }
  }

  [[nodiscard]] std::string worth_of(std::size_t i) const {
    const Finding& finding = assessment_.findings[i];
    if (!finding.gain) return format_seconds(finding.seconds);
    const double added = added_gain(assessment_.findings, i) / assessment_.run_time;
    const bool is_hidden = added > finding.gain->share + 0.01;
    return fmt::format("gains {}{}{}", finding.gain->is_bound ? "at most " : "",
                       format_percent(is_hidden ? added : std::max(finding.gain->share, 0.0)),
                       is_hidden ? " after those above" : "");
  }

  void write_finding(const Finding& finding) {
    if (finding.gain) paragraph("   Gain:   ", finding.gain->sentence());
    const bool is_sampled = !finding.sampled.empty();
    std::string place =
        is_sampled ? format_path(finding.sampled[0].call_path) : format_path(dimensions_, finding.cause.path, paths_);
    if (!finding.source.empty()) place += fmt::format(" ({})", finding.source.substr(finding.source.rfind('/') + 1));
    if (finding.paths.size() > 1 && !is_sampled)
      place += " and " + format_count(finding.paths.size() - 1, "other call path");
    paragraph("   Cause:  ", finding.detail.empty() ? place : fmt::format("{}. {}", place, finding.detail));

    const bool is_bound =
        finding.kind == FindingKind::imbalance || (finding.kind == FindingKind::idle_devices && !assessment_.has_waits);
    std::string loss =
        fmt::format("{}{}, {} of the {}", is_bound ? "up to " : "", format_seconds(finding.seconds),
                    format_percent(finding.share), is_of_devices(finding.kind) ? "devices' time" : "allocation");
    if (finding.indirect_seconds >= 0.1 * finding.seconds) {
      loss += fmt::format("; {} of that as waiting ranks hold up others",
                          format_percent(finding.indirect_seconds / finding.seconds));
    }
    if (finding.seconds > 0) paragraph("   Lost:   ", loss + ".");

    if (finding.chain.size() > 1) {
      for (std::size_t i = 0; i < finding.chain.size(); ++i) {
        const bool is_left_out = i >= 2 && i + 1 < finding.chain.size();
        if (!is_left_out) paragraph(i == 0 ? "   Shows:  " : "    then   ", describe_wait(finding.chain[i]));
        if (is_left_out && i == 2) paragraph("    then   ", format_count(finding.chain.size() - 3, "other wait"));
      }
    } else if (!finding.symptoms.empty()) {
      paragraph("   Shows:  ", describe_wait(finding.symptoms.front()));
    }
    if (!finding.advice.empty()) paragraph("   Try:    ", finding.advice);
  }

  void write_time() {
    std::vector<TimeShare> shares = assessment_.time;
    std::ranges::stable_sort(shares, std::greater(), &TimeShare::seconds);
    std::vector<std::string> parts;
    for (const TimeShare& part : shares) {
      if (part.seconds >= 0.001 * assessment_.allocation) parts.push_back(share(part.seconds) + " " + part.title);
    }
    if (!parts.empty()) paragraph(margin("Time"), fmt::format("{}", fmt::join(parts, ", ")), ", ");
  }

  void write_device_efficiency(const Efficiency::OfDevices& device) {
    const std::string text =
        device.communication && device.orchestration
            ? fmt::format("{:.2f} = load balance {:.2f} x communication {:.2f} x orchestration {:.2f}", device.parallel,
                          device.load_balance, *device.communication, *device.orchestration)
            : fmt::format("about {:.2f}, with a load balance of {:.2f}", device.parallel, device.load_balance);
    entry("Devices", text + " (0.8 is good)");
  }

  void write_efficiency() {
    if (!assessment_.efficiency) return;
    const Efficiency& efficiency = *assessment_.efficiency;
    if (efficiency.device) write_device_efficiency(*efficiency.device);
    entry(efficiency.device ? "Hosts" : "Efficiency",
          fmt::format("{}{:.2f} = load balance {:.2f} x communication {:.2f}{}", efficiency.is_estimate ? "about " : "",
                      efficiency.overall.parallel, efficiency.overall.load_balance, efficiency.overall.communication,
                      efficiency.device ? "" : " (0.8 or more is good)"));
    std::string factors;
    if (efficiency.offload) factors += fmt::format(" x offload {:.2f}", efficiency.offload->parallel);
    if (efficiency.openmp) factors += fmt::format(" x OpenMP {:.2f}", efficiency.openmp->parallel);
    if (!factors.empty())
      entry("", fmt::format("{:.2f} = MPI {:.2f}{}", efficiency.overall.parallel, efficiency.mpi.parallel, factors));
    if (efficiency.serialisation && efficiency.transfer && dimensions_.system.processes.size() > 1) {
      entry("", fmt::format("{}communication {:.2f} = serialisation {:.2f} x transfer {:.2f}",
                            factors.empty() ? "" : "MPI ", efficiency.mpi.communication, *efficiency.serialisation,
                            *efficiency.transfer));
    }
  }

  void write_waits() {
    for (std::size_t i = 0; i < std::min(assessment_.waits.size(), waits_shown); ++i) {
      const Wait& wait = assessment_.waits[i];
      if (i > 0 && wait.seconds < 0.001 * assessment_.allocation) break;
      amount(i == 0 ? "Worst waits" : "", wait.seconds, describe_wait(wait));
    }
    if (assessment_.findings.empty() && !assessment_.minor_findings.empty()) {
      const Finding& finding = assessment_.minor_findings.front();
      amount("Largest loss", finding.seconds, finding.title);
    }
  }

  /// Unless asked, only for a run that has nothing to fix, and only those that matter.
  void write_functions(std::optional<std::size_t> wanted) {
    const std::span all(assessment_.functions);
    bool has_estimates = false;
    const std::size_t count = std::min(all.size(), wanted.value_or(assessment_.findings.empty() ? items_shown : 0));
    for (std::size_t i = 0; const FunctionTime& function : all.first(count)) {
      if (!wanted && function.seconds < 0.02 * assessment_.allocation) break;
      has_estimates |= function.is_estimate;
      amount(i++ == 0 ? "Hottest" : "", function.seconds,
             fmt::format("{:>4}  {}{}", share(function.seconds), function.name,
                         function.source.empty() ? "" : " (" + function.source + ")"));
    }
    const auto is_sampled = [&](const Finding& finding) {
      return is_estimate(dimensions_.region_of(finding.cause.path));
    };
    if (has_estimates || std::ranges::any_of(assessment_.findings, is_sampled))
      entry("Note", "The times of the program's functions are estimates from samples.");
  }

  void write_caveats() {
    if (const std::optional<Correction>& correction = summary_.correction) {
      entry("Clocks",
            fmt::format("{} of up to {}. Times were corrected by up to {}, which left {}.",
                        format_count(correction->violations, "clock violation"),
                        format_seconds(correction->largest_violation), format_seconds(correction->largest_shift),
                        correction->violations_left == 0 ? "none" : format_count(correction->violations_left, "")));
    }
    if (!summary_.skipped.empty()) entry("Skipped", fmt::format("{}", fmt::join(summary_.skipped, ", ")));
    if (!assessment_.has_waits) entry("Note", "A profile does not show waiting or its causes. A trace would.");
    for (const Warning& warning : assessment_.warnings) {
      entry("Warning", fmt::format("{} {}", warning.text, warning.advice));
      if (!warning.filter.empty()) write_filter(warning.filter);
    }
  }

  /// Its first functions, which are the worst, between its first and its last line.
  void write_filter(const std::string& filter) {
    std::vector<std::string> lines;
    std::istringstream stream(filter);
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (i <= items_shown || i + 1 == lines.size()) {
        text_ += fmt::format("{}  {}\n", margin(""), lines[i]);
      } else if (i == items_shown + 1) {
        text_ += fmt::format("{}    # and {} more: see scout.json\n", margin(""), lines.size() - 1 - i);
      }
    }
  }

  void write_defects() {
    for (std::size_t i = 0; const Defect& defect : summary_.defects) {
      const std::string place = defect.first_place.empty() ? "" : fmt::format(" (first: {})", defect.first_place);
      entry(i++ == 0 ? "Defects" : "",
            fmt::format("{}: {}{}. {}", defect.title, format_count(defect.count, ""), place, defect.meaning));
    }
  }

  const Dimensions& dimensions_;
  const Summary& summary_;
  const Assessment& assessment_;
  std::vector<PathId> paths_;  ///< those that may be shown, and must not look alike
  std::string text_;
};

}  // namespace

std::string terminal_screen(const Dimensions& dimensions, const Summary& summary, const Assessment& assessment,
                            std::optional<std::size_t> functions) {
  return Screen(dimensions, summary, assessment).write(functions);
}

}  // namespace scout
