#include "model/filter.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <optional>

#include "scout/error.hpp"
#include "scout/text.hpp"

namespace scout {
namespace {

std::string_view likely_slip(std::string_view pattern) {
  const std::string upper = boost::to_upper_copy(std::string(pattern));
  const bool is_keyword =
      upper == "INCLUDE" || upper == "EXCLUDE" || upper == "MANGLED" || upper.starts_with("SCOREP_");
  if (is_keyword && upper != pattern) {
    return " Score-P knows its keywords only in capitals.";
  }
  if (pattern.find_first_of(",;") != pattern.npos) return " Score-P separates patterns by spaces only.";
  if (pattern.find_first_of("\"'") != pattern.npos)
    return " Score-P takes quotes for a part of the name; write a space as `\\ `.";
  if (pattern.find("\u00a0") != pattern.npos) return " It has a no-break space.";
  return {};
}

/// Words end at white space and at a comment, unless a backslash comes before.
class FilterWords {
 public:
  explicit FilterWords(std::string_view text) : rest_(text) {}

  /// Empty at the end.
  std::string_view next() {
    while (!rest_.empty() && ends_word(rest_[0])) {
      line_ += rest_[0] == '\n' ? 1 : 0;
      rest_.remove_prefix(rest_[0] == '#' ? std::min(rest_.find('\n'), rest_.size()) : 1);
    }
    std::size_t length = 0;
    while (length < rest_.size() && !ends_word(rest_[length])) length += rest_[length] == '\\' ? 2 : 1;
    const std::string_view word = rest_.substr(0, length);
    rest_.remove_prefix(word.size());
    if (word.find('\n') != word.npos)
      throw Error(fmt::format("line {} ends in a backslash, which Score-P refuses", line_));
    return word;
  }

  [[nodiscard]] int line() const { return line_; }

  [[noreturn]] void reject(std::string_view word, std::string_view expected) const {
    throw Error(fmt::format("line {} has \"{}\" where Score-P expects {}.{}", line_, printable(word.substr(0, 60)),
                            expected, likely_slip(word)));
  }

 private:
  static bool ends_word(char letter) { return std::string_view(" \t\r\n#").find(letter) != std::string_view::npos; }

  std::string_view rest_;
  int line_ = 1;
};

}  // namespace

Filter::Filter(std::string_view text) {
  FilterWords words(text);
  for (std::string_view begin = words.next(); !begin.empty(); begin = words.next()) {
    const bool of_files = begin == "SCOREP_FILE_NAMES_BEGIN";
    if (!of_files && begin != "SCOREP_REGION_NAMES_BEGIN")
      words.reject(begin, "SCOREP_REGION_NAMES_BEGIN or SCOREP_FILE_NAMES_BEGIN");
    const std::string_view end = of_files ? "SCOREP_FILE_NAMES_END" : "SCOREP_REGION_NAMES_END";
    std::optional<Rule> rule;
    for (std::string_view word = words.next(); !word.empty() && word != end; word = words.next()) {
      if (word == "EXCLUDE" || word == "INCLUDE") {
        rule = {of_files ? &Region::file : &Region::name, "", word == "EXCLUDE"};
      } else if (word.starts_with("SCOREP_") && (word.ends_with("_NAMES_BEGIN") || word.ends_with("_NAMES_END"))) {
        words.reject(word, end);
      } else if (!rule) {
        words.reject(word, "EXCLUDE or INCLUDE");
      } else if (!of_files && (word == "MANGLED" || word == "DEMANGLED")) {
        rule->field = word == "MANGLED" ? &Region::canonical_name : &Region::name;
      } else {
        rule->pattern = word;
        rule->line = words.line();
        (of_files ? file_rules_ : name_rules_).push_back(*rule);
      }
    }
  }
}

bool Filter::Rule::matches(const Region& region) const {
  const bool lacks_symbol = field == &Region::canonical_name && region.canonical_name.empty();
  return fnmatch(pattern.c_str(), (lacks_symbol ? region.name : region.*field).c_str(), 0) == 0;
}

std::vector<std::string> Filter::unused_patterns(std::span<const Region> regions) const {
  if (file_rules_.empty() && name_rules_.empty()) return {"it has no patterns."};
  std::vector<std::string> sentences;
  for (const std::vector<Rule>* rules : {&file_rules_, &name_rules_}) {
    for (const Rule& rule : *rules) {
      const auto matches = [&](const Region& region) { return rule.matches(region); };
      if (std::ranges::any_of(regions,
                              [&](const Region& region) { return can_be_filtered(region) && matches(region); }))
        continue;
      sentences.push_back(fmt::format(
          "line {}: `{}` matches {}.{}", rule.line, printable(rule.pattern),
          std::ranges::any_of(regions, matches) ? "only what Score-P cannot filter" : "nothing in this profile",
          likely_slip(rule.pattern)));
    }
  }
  return sentences;
}

bool Filter::excludes(const Region& region) const {
  // The last rule that matches decides.
  const auto decide = [&](const std::vector<Rule>& rules) {
    const auto last =
        std::find_if(rules.rbegin(), rules.rend(), [&](const Rule& rule) { return rule.matches(region); });
    return last != rules.rend() && last->excludes;
  };
  return can_be_filtered(region) && ((!region.file.empty() && decide(file_rules_)) || decide(name_rules_));
}

bool can_be_filtered(const Region& region) {
  return region.region_class == RegionClass::user && region.role != "artificial" && region.paradigm != "sampling";
}

std::string filter_excluding(std::span<const Region> regions, std::span<const RegionId> chosen) {
  std::string text = "SCOREP_REGION_NAMES_BEGIN EXCLUDE MANGLED\n";
  for (const RegionId id : chosen) {
    text += "  ";
    for (const char letter : regions[id].canonical_name.empty() ? regions[id].name : regions[id].canonical_name) {
      if (std::string_view(" #*?[]\\").find(letter) != std::string_view::npos) text += '\\';
      text += letter;
    }
    text += '\n';
  }
  return text + "SCOREP_REGION_NAMES_END\n";
}

}  // namespace scout
