#include "scout/focus.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <vector>

#include "model/units.hpp"
#include "scout/error.hpp"
#include "scout/text.hpp"

namespace scout {
namespace {

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == ':' || c == '/'; };
  return std::ranges::all_of(word, is_plain) ? word : '\'' + boost::replace_all_copy(word, "'", R"('\'')") + '\'';
}

}  // namespace

std::optional<Moment> Moment::parse(std::string_view text) {
  const std::optional<Measure> measure = Measure::parse(text);
  if (!measure || measure->unit == Measure::Unit::bytes) return std::nullopt;
  const bool is_share = measure->unit == Measure::Unit::percent;
  return is_share && measure->value > 1 ? std::nullopt : std::optional(Moment{measure->value, is_share});
}

std::string Moment::text() const {
  return is_share ? fmt::format("{:.14g}%", 100 * value) : fmt::format("{:.14g}s", value);
}

std::string Focus::options() const {
  std::vector<std::string> words;
  if (from) words.push_back("--from " + from->text());
  if (to) words.push_back("--to " + to->text());
  if (!within.empty()) words.push_back("--within " + shell_word(printable(within)));
  return fmt::format("{}", fmt::join(words, " "));
}

void Focus::check() const {
  const auto refuse = [&](std::string_view reason) {
    throw Error(fmt::format("the focus {} {}", options(), reason), ExitStatus::usage);
  };
  for (const std::optional<Moment>& moment : {from, to}) {
    if (moment && !Moment::parse(moment->text())) refuse("needs times from 0 up, or shares up to 100%");
  }
  if (from && to && from->is_share == to->is_share && from->value >= to->value) {
    refuse(from->value == to->value ? "is empty. Let it end later than it begins"
                                    : fmt::format("is reversed. Try {}", Focus{to, from, within}.options()));
  }
  if (to && to->value == 0) refuse("ends before the run begins");
  if (from && from->is_share && from->value == 1) refuse("begins when the run has ended");
}

Focus MainPart::focus() const {
  // Short numbers that lie inside the part, and lose at most 1% of it at either end.
  const double scale = std::pow(10, std::ceil(std::log10(100 / (end - begin))));
  Focus focus;
  if (start_up > 0) focus.from = {std::ceil(begin * scale) / scale};
  if (ending > 0) focus.to = {std::floor(end * scale) / scale};
  return focus;
}

std::string part_name(const Focus& focus, bool is_switched) {
  const std::string options = focus.options();
  if (!is_switched) return options.empty() ? "the whole run" : "the part with " + options;
  return fmt::format("the part with {}{}the measurement switched on", options, options.empty() ? "" : " and ");
}

}  // namespace scout
