// The functions at the addresses of an executable or a shared library.
#pragma once

#include <elfutils/libdwfl.h>

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "log_records.hpp"

namespace scout::recorder {

/// Whose code it is. A language's runtime, the C library and MPI count as `library`.
enum class Owner : std::uint8_t { program, library, openmp, device_runtime };

struct Frame {
  std::string name;
  std::string file;  ///< where it is defined, if the module has debug information
  std::uint32_t line = 0;
  bool is_named = true;  ///< otherwise it has the name of its module
  Owner owner = Owner::program;
  bool is_outlined = false;  ///< the body of a parallel region or a task

  [[nodiscard]] bool is_own() const { return owner == Owner::program; }
};

/// Any thread may ask.
class Symbols {
 public:
  /// `build` is that of the file that ran, or 0.
  Symbols(const std::string& path, std::uint64_t build);

  /// The function at an address of the file, then those that are inlined into it there. Never empty.
  const std::vector<Frame>& frames_at(Address address);
  /// The line of that address itself; 0 if it is not known.
  std::uint32_t line_at(Address address);
  /// Whether it was asked, but found another file at its path. Then it knows no names.
  [[nodiscard]] bool is_replaced() const { return is_replaced_; }

 private:
  struct Range {
    Address end = 0;
    Dwarf_Die entry{};  ///< a function or a unit
  };
  struct Symbol {
    Address end = 0;
    const char* name = nullptr;
  };

  void open();
  void read_symbol_table();
  void read_function_starts();
  [[nodiscard]] std::string name_without_symbol(Address address) const;
  [[nodiscard]] Frame frame_from_symbol(Address address) const;
  std::vector<Frame> frames_from_debug_information(Address address);
  const std::map<Address, Range>& functions_of(Dwarf_Die unit);
  const Range* unit_at(Address address);
  static int add_ranges(Dwarf_Die* entry, void* ranges);

  std::string path_;
  std::string name_;
  std::uint64_t build_;
  Owner owner_;
  std::mutex mutex_;
  bool is_replaced_ = false;
  bool has_fortran_ = false;
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
  Dwfl_Module* module_ = nullptr;  ///< null if the file cannot be read
  std::map<Address, Symbol> symbols_;
  std::vector<Address> starts_;  ///< of all functions of an executable
  bool has_read_units_ = false;
  Dwarf_Addr bias_ = 0;
  std::map<Address, Range> unit_ranges_;
  std::unordered_map<Dwarf_Off, std::map<Address, Range>> units_;
  std::unordered_map<Address, std::vector<Frame>> frames_;
};

/// Those of all files of a job.
class SymbolFiles {
 public:
  Symbols& of(const std::string& path, std::uint64_t build) {
    const std::lock_guard lock(mutex_);
    return files_.try_emplace({path, build}, path, build).first->second;
  }

  [[nodiscard]] std::vector<std::string> replaced() const;

 private:
  std::mutex mutex_;
  std::map<std::pair<std::string, std::uint64_t>, Symbols> files_;
};

}  // namespace scout::recorder
