#include "names.hpp"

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

}  // namespace

std::string function_name(std::string_view symbol, bool may_be_fortran) {
  if (symbol.starts_with("_Z")) return qualified_name(symbol);
  symbol = symbol.substr(0, symbol.find_first_of(".@", 1));  // as in "solve.constprop.0" or "sin@GLIBC_2.2.5"
  return std::string(may_be_fortran ? fortran_name(symbol) : symbol);
}

}  // namespace scout::recorder
