// What the addresses in one log mean. Stacks are innermost first.
#pragma once

#include <map>
#include <span>
#include <string>

#include "call_paths.hpp"

namespace scout::recorder {

/// Where a sample or a call was.
struct Place {
  PathId path;
  bool lacks_callers = false;  ///< then the path is only its end
  bool is_in_library = false;  ///< the instruction is none of the program's own
};

class AddressSpace {
 public:
  AddressSpace(CallPaths& paths, SymbolFiles& files) : paths_(paths), files_(files) {}

  void define(const record::Module& module, std::string_view path, std::string_view build);
  void define(const record::ScriptFunction& function, std::string_view name, std::string_view file);

  /// The file name of the script that started MPI, or else of the executable.
  [[nodiscard]] std::string program() const;
  [[nodiscard]] const std::string& executable() const { return executable_; }

  PathId site(const record::Site& site, std::span<const Address> callers);
  Place sample(std::span<const Address> stack) { return native(stack, true); }
  Place callers(std::span<const Address> stack) { return native(stack, false); }
  /// With a `line`, that is a detail of the innermost function.
  PathId script(std::span<const Address> functions, std::uint32_t line = 0);
  PathId task(Address function);

  bool is_in_team = false;

 private:
  struct Module {
    record::Module extent;
    Symbols* symbols;
  };

  const Module* module_at(Address address) const;
  const std::vector<Frame>& frames_at(Address address);
  std::uint32_t line_at(Address address);
  /// Outermost first.
  std::vector<const Frame*> frames_of(std::span<const Address> stack, bool is_interrupted);
  Place native(std::span<const Address> stack, bool is_interrupted);
  PathId child(PathId parent, const Frame& frame);
  PathId construct(Construct construct, std::span<const Address> callers);

  CallPaths& paths_;
  SymbolFiles& files_;
  std::map<Address, Module> modules_;  ///< by end
  std::map<Address, Frame> script_functions_;
  boost::unordered_flat_map<Address, const std::vector<Frame>*> frames_;
  boost::unordered_flat_map<const Frame*, RegionId> regions_;
  boost::unordered_flat_map<Address, PathId> tasks_;
  std::string executable_;
  PathId script_;  ///< the one that started MPI, if any
};

}  // namespace scout::recorder
