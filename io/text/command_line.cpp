#include "io/text/command_line.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <filesystem>
#include <utility>
#include <vector>

#include "scout/text.hpp"

namespace scout {
namespace {

constexpr std::string_view hidden_value = "***";

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

bool is_in_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-';
}

bool sounds_secret(std::string_view name) {
  const std::string lower = boost::to_lower_copy(std::string(name));
  constexpr std::array signs{"pass", "pwd", "secret", "token", "key", "auth", "cred", "cookie", "bearer", "licen"};
  return std::ranges::any_of(signs, [&](const char* sign) { return lower.find(sign) != lower.npos; });
}

/// The variables of runtimes, which tell why two runs differ.
bool is_setting(std::string_view variable) {
  constexpr std::array prefixes{"OMP_",   "GOMP_",      "KMP_",   "OMPI_MCA_",     "PRTE_MCA_",
                                "MPICH_", "MPIR_CVAR_", "I_MPI_", "MV2_",          "OPENBLAS_",
                                "MKL_",   "UCX_",       "FI_",    "CUDA_VISIBLE_", "SCOREP_"};
  const auto starts_it = [&](const char* prefix) { return variable.starts_with(prefix); };
  return std::ranges::any_of(prefixes, starts_it) && !sounds_secret(variable);
}

/// In capitals, and neither an option nor the PE of Open MPI's --map-by.
bool looks_like_variable(const std::string& name) {
  return !name.starts_with('-') && name == boost::to_upper_copy(name) && name != "PE";
}

/// Cuts a word short at the first value that may be secret, since nothing tells where that ends.
void hide_named_value(std::string& word, bool sets_variables) {
  for (std::size_t end = 0; (end = word.find_first_of("=:", end + 1)) != word.npos;) {
    const auto last = std::find_if(word.rend() - static_cast<std::ptrdiff_t>(end), word.rend(),
                                   [](char letter) { return letter != '"' && letter != '\''; });
    const std::string name(std::find_if_not(last, word.rend(), is_in_name).base(), last.base());
    if (name.empty() || is_among(name, {"--export", "--env"})) continue;
    const bool is_variable = word[end] == '=' && (sets_variables || looks_like_variable(name));
    if (is_variable ? is_setting(name) : !sounds_secret(name)) continue;
    word.replace(end + 1, word.npos, hidden_value);
    return;
  }
}

/// Hides the user and the password of a URL, and its query.
void hide_in_url(std::string& word) {
  const std::size_t scheme_end = word.find("://");
  if (scheme_end == word.npos) return;
  const std::size_t user = scheme_end + 3;
  if (const std::size_t at = word.rfind('@'); at != word.npos && at > user) word.replace(user, at - user, hidden_value);
  if (const std::size_t query = word.find('?', user); query != word.npos)
    word.replace(query + 1, word.npos, hidden_value);
}

/// Reads a command word by word, since an option tells what the next words are.
class Censor {
 public:
  std::string next(const std::string& word) {
    std::string shown = is_value_secret() ? std::string(hidden_value) : censored(word);
    const bool goes_on = word.starts_with('-') || word.find('=') != word.npos || is_among(last_, {"-u", "-C"});
    is_in_env_ = is_among(word, {"env", "export"}) || word.ends_with("/env") || (is_in_env_ && goes_on);
    second_last_ = std::exchange(last_, word);
    return shown;
  }

 private:
  [[nodiscard]] bool is_value_secret() const {
    if (last_.find_first_of("=/ ") != last_.npos) return false;                // it has its value, or is a file
    if (is_among(second_last_, {"-env", "-genv"})) return !is_setting(last_);  // MPICH's -genv NAME VALUE
    // As in --password VALUE and --mca NAME VALUE.
    return sounds_secret(last_) && (last_.starts_with('-') || second_last_.starts_with('-'));
  }

  [[nodiscard]] std::string censored(std::string word) const {
    const bool sets_variables = is_in_env_ || is_among(last_, {"-x", "-e", "-env", "-genv", "--env", "--export"}) ||
                                word.starts_with("--export=") || word.starts_with("--env=");
    hide_in_url(word);
    hide_named_value(word, sets_variables);
    return word;
  }

  std::string last_;
  std::string second_last_;
  bool is_in_env_ = false;
};

/// A word with spaces may be a script, whose quoting is unknown. It is cut short after the first thing to hide.
std::string censored_script(const std::string& script) {
  constexpr const char* spaces = " \t\n";
  if (script.find_first_of(spaces) == script.npos) return script;
  Censor censor;
  for (std::size_t begin = 0, end = 0; (begin = script.find_first_not_of(spaces, end)) != script.npos;) {
    end = script.find_first_of(spaces, begin);
    const std::string word = script.substr(begin, end - begin);
    if (const std::string shown = censor.next(word); shown != word) return script.substr(0, begin) + shown;
    if (sounds_secret(word) && end != script.npos) return script.substr(0, end + 1) += hidden_value;
  }
  return script;
}

/// The shell may have put them anywhere, as in `./app $TOKEN`. The longest come first.
std::vector<std::string> secret_values(std::span<const std::string> environment) {
  constexpr std::size_t shortest = 6;
  std::vector<std::string> values;
  for (const std::string& entry : environment) {
    const std::size_t equals = entry.find('=');
    if (equals == entry.npos || !sounds_secret(entry.substr(0, equals))) continue;
    const std::string value = entry.substr(equals + 1);
    std::error_code ignored;
    const bool is_path = value.starts_with('/') && std::filesystem::exists(value, ignored);  // as in PWD
    if (value.size() >= shortest && !is_path) values.push_back(value);
  }
  std::ranges::sort(values, std::greater(), &std::string::size);
  return values;
}

std::string quoted_for_shell(const std::string& word) {
  const bool is_plain = !word.empty() && word.find_first_of(" \t\n\"'\\$`&|;<>()[]{}#~!?") == word.npos;
  return is_plain ? word : '\'' + boost::replace_all_copy(word, "'", R"('\'')") + '\'';
}

}  // namespace

std::string public_command_line(std::span<const std::string> words, std::span<const std::string> environment) {
  constexpr std::size_t longest = 2000;
  const std::vector<std::string> secrets = secret_values(environment);
  Censor censor;
  std::string line;
  for (std::string word : words) {
    for (const std::string& secret : secrets) boost::replace_all(word, secret, hidden_value);
    line += (line.empty() ? "" : " ") + quoted_for_shell(censored_script(censor.next(word)));
    if (line.size() > longest) return printable(line.substr(0, longest)) + "...";
  }
  return printable(line);
}

}  // namespace scout
