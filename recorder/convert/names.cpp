#include "names.hpp"

#include <algorithm>
#include <boost/core/demangle.hpp>

namespace scout::recorder {
namespace {

/// The length of the text up to and with the bracket that closes its first character.
std::size_t bracketed(std::string_view text) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (std::string_view("<([").find(text[i]) != text.npos) ++depth;
    if (std::string_view(">)]").find(text[i]) != text.npos && --depth == 0) return i + 1;
  }
  return text.size();
}

/// The length of a leading "operator<<", "operator()" or "operator new", or else 0.
std::size_t operator_length(std::string_view text) {
  constexpr std::string_view word = "operator";
  if (!text.starts_with(word)) return 0;
  const std::string_view rest = text.substr(word.size());
  if (rest.starts_with("()") || rest.starts_with("[]")) return word.size() + 2;
  if (rest.starts_with(' ')) return std::min(text.find_first_of("<("), text.size());
  const std::size_t signs = std::min(rest.find_first_not_of("<>=!+-*/%^&|~,"), rest.size());
  return signs == 0 ? 0 : word.size() + signs;
}

std::string shorten(std::string_view text) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  std::string name;
  while (!text.empty()) {
    std::size_t taken = 1;
    if (const std::size_t length = operator_length(text)) {
      name += text.substr(0, length);
      taken = length + (text.substr(length).starts_with(" <") ? 1 : 0);
    } else if (text.starts_with(anonymous)) {
      taken = anonymous.size();
    } else if (text[0] == '(' || text[0] == '<' || text[0] == '[') {
      taken = bracketed(text);
      // Qualifiers follow the arguments, and a local function may follow those.
      if (text[0] == '(') taken = std::min(text.find_first_of(":#", taken), text.size());
    } else if (text[0] == ' ') {
      name.clear();  // that was the type of the result
    } else {
      name += text[0];
    }
    text.remove_prefix(taken);
  }
  return name;
}

std::string_view fortran_name(std::string_view symbol) {
  // Of a module's procedure, by GNU and by Intel.
  for (const std::string_view mark : {"_MOD_", "_mp_"}) {
    if (const std::size_t at = symbol.find(mark); at != symbol.npos) symbol.remove_prefix(at + mark.size());
  }
  if (symbol != "MAIN__" && symbol.ends_with('_')) symbol.remove_suffix(1);
  return symbol;
}

}  // namespace

std::string function_name(std::string_view symbol, bool may_be_fortran) {
  symbol = symbol.substr(0, symbol.find_first_of(".@", 1));  // as in "solve.constprop.0" or "sin@GLIBC_2.2.5"
  if (!symbol.starts_with("_Z")) return std::string(may_be_fortran ? fortran_name(symbol) : symbol);
  const std::string name = shorten(boost::core::demangle(std::string(symbol).c_str()));
  return name.empty() ? std::string(symbol) : name;
}

}  // namespace scout::recorder
