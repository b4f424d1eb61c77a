// What `scout diff` says of an earlier run's predicted gains.
#include <fmt/format.h>

#include "io/text/formats.hpp"
#include "io/text/layout.hpp"

namespace scout {
namespace {

std::string gain_text(const Gain& gain, bool with_those_above) {
  std::string alone = (gain.is_bound ? "at most " : "") + format_seconds(gain.seconds);
  if (!with_those_above || gain.cumulative_seconds <= gain.seconds) return alone;
  return fmt::format("{} alone, {} with those above", alone, format_seconds(gain.cumulative_seconds));
}

std::string fate_text(const FindingChange& change, std::string_view later) {
  constexpr std::array labels{"Gone", "Smaller", "Remains", "Appeared"};
  const std::optional<Gain>& gain = change.finding.gain;
  std::string text = change.finding.title;
  if (gain) text += ". Predicted gain: " + gain_text(*gain, change.number > 1);
  if (change.remaining) text += fmt::format("; in {}, {}", later, gain_text(*change.remaining, false));
  const std::string_view run = change.fate == Fate::appeared ? later : "A";
  return layout::wrapped(
      fmt::format("{:10}{}{}. ", labels.at(static_cast<std::size_t>(change.fate)), run, change.number), text);
}

}  // namespace

std::string realisation_text(const Realisation& realisation, std::string_view later) {
  std::string text = fmt::format("{} is {} {} than A", later, format_seconds(std::abs(realisation.gained)),
                                 realisation.gained < 0 ? "longer" : "shorter");
  if (const std::optional<double> share = realisation.share()) {
    const char* certainty = realisation.is_bound ? "bound of " : realisation.is_estimate ? "roughly " : "";
    text += fmt::format(": {} of the {}{} predicted for what is gone or smaller.",
                        *share > 0 ? format_percent(*share) : "none", certainty, format_seconds(realisation.predicted));
  } else {
    text += ". Nothing with a predicted gain is gone or smaller.";
  }
  text = layout::wrapped("Gain      ", text);
  for (const FindingChange& change : realisation.findings) text += fate_text(change, later);
  return text;
}

}  // namespace scout
