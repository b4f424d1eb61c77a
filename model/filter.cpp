#include "scout/filter.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <optional>

#include "scout/error.hpp"
#include "scout/text.hpp"

namespace scout {
namespace {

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
    return word;
  }

  [[noreturn]] void reject(std::string_view word, std::string_view expected) const {
    throw Error(
        fmt::format("line {} has \"{}\" where Score-P expects {}", line_, printable(word.substr(0, 60)), expected));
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
        (of_files ? file_rules_ : name_rules_).push_back(*rule);
      }
    }
  }
}

bool Filter::excludes(const Region& region) const {
  // The last rule that matches decides.
  const auto decide = [&](const std::vector<Rule>& rules) {
    const auto last = std::find_if(rules.rbegin(), rules.rend(), [&](const Rule& rule) {
      return fnmatch(rule.pattern.c_str(), (region.*rule.field).c_str(), 0) == 0;
    });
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
