#include "names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <sstream>
#include <vector>

#include "model/symbols.hpp"

namespace scout::recorder {
namespace {

std::string_view fortran_name(std::string_view symbol) {
  // Of a module's procedure, by GNU and by Intel.
  for (const std::string_view mark : {"_MOD_", "_mp_"}) {
    if (const std::size_t at = symbol.find(mark); at != symbol.npos) symbol.remove_prefix(at + mark.size());
  }
  if (symbol != "MAIN__" && symbol.ends_with('_')) symbol.remove_suffix(1);
  return symbol;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

std::string base_name(std::string_view path) { return std::filesystem::path(path).filename(); }

/// It may have a version in its name.
bool is_interpreter(std::string_view name) {
  return is_one_of(name.substr(0, name.find_first_of("0123456789.-")),
                   {"python", "pypy", "julia", "perl", "ruby", "lua", "luajit", "octave", "R", "tclsh"});
}

/// What an interpreter with these arguments runs.
std::string script_name(std::span<const std::string> words) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool has_next = word + 1 != words.end();
    if (!word->starts_with('-')) return base_name(*word);
    if (word->starts_with("--file=")) return base_name(word->substr(word->find('=') + 1));
    if (has_next && is_one_of(*word, {"-c", "-e", "--eval"})) {
      return fmt::format("{} {:x}", *word, std::hash<std::string>()(word[1]));
    }
    if (word->starts_with("-m") && (word->size() > 2 || has_next)) {
      const std::string module = word->size() > 2 ? word->substr(2) : *++word;
      if (is_one_of(module, {"mpi4py", "mpi4py.run", "mpi4py.futures"})) continue;  // these only run what follows
      const auto script = std::find_if(word + 1, words.end(), [](const auto& each) { return each.ends_with(".py"); });
      return "-m " + module + (script != words.end() ? ' ' + base_name(*script) : "");
    }
    if (has_next && is_one_of(*word, {"-W", "-X", "-rc", "--rc", "-t", "--threads", "-J", "--sysimage"})) ++word;
  }
  return {};
}

}  // namespace

std::string function_name(std::string_view symbol, bool may_be_fortran) {
  if (symbol.starts_with("_Z")) return qualified_name(symbol);
  symbol = symbol.substr(0, symbol.find_first_of(".@", 1));  // as in "solve.constprop.0" or "sin@GLIBC_2.2.5"
  return std::string(may_be_fortran ? fortran_name(symbol) : symbol);
}

std::string program_name(std::string_view command_line, std::string_view executable) {
  std::vector<std::string> words;
  std::istringstream stream{std::string(command_line)};
  for (std::string word; std::getline(stream, word, '\0');) {
    if (!word.empty()) words.push_back(word);
  }
  if (words.empty()) return base_name(executable);
  const std::string called = base_name(words.front());
  if (!is_interpreter(called)) return executable.empty() ? called : base_name(executable);
  const std::string script = script_name(std::span(words).subspan(1));
  return script.empty() ? called : called + ' ' + script;
}

}  // namespace scout::recorder
