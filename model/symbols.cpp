#include "model/symbols.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/core/demangle.hpp>

#include "scout/text.hpp"

namespace scout {
namespace {

using std::string_view;

/// Where Rust's hash starts: `mark`, and then 16 hexadecimal digits.
std::size_t find_rust_hash(string_view name, string_view mark) {
  constexpr std::size_t digits = 16;
  for (std::size_t at = name.find(mark); at != name.npos; at = name.find(mark, at + 1)) {
    const string_view rest = name.substr(at + mark.size());
    if (std::min(rest.find_first_not_of("0123456789abcdef"), rest.size()) == digits) return at;
  }
  return name.npos;
}

std::string without_rust_escapes(std::string name) {
  // clang-format off
  constexpr auto escapes = std::to_array<std::pair<string_view, string_view>>({
      {"::_$", "::$"}, {"..", "::"}, {"$LT$", "<"}, {"$GT$", ">"}, {"$LP$", "("}, {"$RP$", ")"}, {"$RF$", "&"},
      {"$BP$", "*"}, {"$C$", ","}, {"$u20$", " "}, {"$u27$", "'"}, {"$u2b$", "+"}, {"$u3b$", ";"}, {"$u3d$", "="},
      {"$u5b$", "["}, {"$u5d$", "]"}, {"$u7b$", "{"}, {"$u7d$", "}"}});
  // clang-format on
  if (name.starts_with("_$")) name.erase(0, 1);
  for (const auto& [escape, text] : escapes) boost::replace_all(name, escape, text);
  return name;
}

/// The length of the text up to and with the bracket that closes its first character.
std::size_t bracketed(string_view text) {
  int round = 0;
  int angled = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '(' || text[i] == '[') ++round;
    if (text[i] == ')' || text[i] == ']') --round;
    // Within other brackets they may compare, and "->" closes nothing.
    if (round == 0 && text[i] == '<') ++angled;
    if (round == 0 && text[i] == '>' && text[i - 1] != '-') --angled;
    if (round == 0 && angled == 0) return i + 1;
  }
  return text.size();
}

/// The length of a leading "operator<<", "operator()" or "operator new", or else 0.
std::size_t operator_length(string_view text) {
  constexpr string_view word = "operator";
  if (!text.starts_with(word)) return 0;
  const string_view rest = text.substr(word.size());
  if (rest.starts_with("()") || rest.starts_with("[]")) return word.size() + 2;
  if (rest.starts_with(' ')) return std::min(text.find_first_of("<("), text.size());
  const std::size_t signs =
      std::min(rest.find_first_not_of(rest.starts_with('<') ? "<=>" : ">=!+-*/%^&|~,"), rest.size());
  return signs == 0 ? 0 : word.size() + signs;
}

/// Empty if the text is no signature.
std::string name_in_signature(string_view text) {
  constexpr string_view anonymous = "(anonymous namespace)::";
  std::string name;
  bool has_result = false;
  bool has_parameters = false;
  while (!text.empty()) {
    std::size_t taken = 1;
    if (const std::size_t length = name.empty() || name.ends_with(':') ? operator_length(text) : 0) {
      name += text.substr(0, length);
      taken = length + (text.substr(length).starts_with(" <") ? 1 : 0);
    } else if (text.starts_with(anonymous)) {
      taken = anonymous.size();
    } else if (text[0] == '(' && !name.empty() && name != "decltype") {
      // Qualifiers follow the parameters, and a local function may follow those.
      has_parameters = true;
      taken = text.find_first_not_of(" &abcdefghijklmnopqrstuvwxyz", bracketed(text));
      if (taken == text.npos || (text[taken] != ':' && text[taken] != '#')) break;
    } else if (text.starts_with("(*") || text.starts_with("(&")) {
      taken = 2;  // the result, a pointer to a function or an array, is written around the name
    } else if (text[0] == '(' || text[0] == '<' || text[0] == '[') {
      taken = bracketed(text);
    } else if (text[0] == ' ' || text[0] == '*' || text[0] == '&') {
      has_result = true;
      name.clear();
    } else {
      name += text[0];
    }
    text.remove_prefix(taken);
  }
  return has_result && !has_parameters ? "" : name;
}

}  // namespace

std::string demangled(string_view name) {
  std::string text(name);
  if (name.starts_with("_Z")) {
    // Clones and versions add to a symbol, as in "_Z5solvev.constprop.0". Rust's has dots of its own before its hash.
    const std::size_t hash = find_rust_hash(name, "17h");
    const std::string symbol(name.substr(0, name.find_first_of(".@", hash == name.npos ? 0 : hash)));
    text = printable(boost::core::demangle(symbol.c_str()));
  }
  const std::size_t hash = find_rust_hash(text, "::h");
  return hash == text.npos ? text : without_rust_escapes(text.substr(0, hash));
}

std::string qualified_name(string_view name) {
  std::string text = demangled(name);
  const bool may_be_signature = text.find("::") != text.npos || text.find('(') != text.npos;
  if (!may_be_signature || text.find('@') != text.npos) return text;
  std::string bare = name_in_signature(text);
  // Rust's "<Type as Trait>::method"
  if (text.starts_with('<')) bare.insert(0, name_in_signature(text.substr(1, text.find_first_of("<> ", 1) - 1)));
  if (bare.starts_with("::")) bare.erase(0, 2);
  return bare.empty() ? text : bare;
}

}  // namespace scout
