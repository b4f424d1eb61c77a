// The functions at the addresses of an executable or a shared library.
#pragma once

#include <elfutils/libdwfl.h>

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "log_format.hpp"

namespace scout::recorder {

struct Frame {
  std::string name;
  std::string file;  ///< where it is defined, if the module has debug information
  std::uint32_t line = 0;
  bool is_named = true;  ///< otherwise it has the name of its module
  bool is_own = true;    ///< not a part of MPI, the recorder or a language's runtime
};

class Symbols {
 public:
  explicit Symbols(const std::string& path);

  /// The function at an address of the file, then those that are inlined into it there. Never empty.
  const std::vector<Frame>& frames_at(Address address);

 private:
  struct Range {
    Address end = 0;
    Dwarf_Die function{};
  };
  struct Symbol {
    Address end = 0;
    const char* name = nullptr;
  };

  void read_symbol_table();
  [[nodiscard]] Frame frame_from_symbol(Address address) const;
  std::vector<Frame> frames_from_debug_information(Address address);
  const std::map<Address, Range>& functions_of(Dwarf_Die& unit);

  std::string name_;
  bool is_runtime_;
  bool has_fortran_ = false;
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
  Dwfl_Module* module_ = nullptr;  ///< null if the file cannot be read
  std::map<Address, Symbol> symbols_;
  std::unordered_map<Dwarf_Off, std::map<Address, Range>> units_;
  std::unordered_map<Address, std::vector<Frame>> frames_;
};

}  // namespace scout::recorder
