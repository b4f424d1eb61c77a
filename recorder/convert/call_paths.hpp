// The regions and call paths of a job, from the stacks in its logs.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "io/otf2/writer.hpp"
#include "log_format.hpp"
#include "scout/ids.hpp"
#include "symbols.hpp"

namespace scout::recorder {

/// An invalid path is the parent of all roots.
class CallPaths {
 public:
  using Region = otf2::RegionDefinition;
  struct Path {
    PathId parent;
    RegionId region;
  };
  /// The way from one MPI call to the next.
  struct Transition {
    std::vector<PathId> left;  ///< the first call's callers that the second does not share, innermost first
    PathId gap;
    std::vector<PathId> entered;  ///< outermost first, down to the second call
  };

  PathId child(PathId parent, const Frame& frame);
  PathId call(PathId caller, Function function);
  /// Either call may be invalid, at the ends of a thread. The result is valid until the next is asked for.
  const Transition& transition(PathId from, PathId to);
  /// The twin of a gap, for the time in which the thread did no work.
  PathId idle(PathId gap);

  [[nodiscard]] const Path& operator[](PathId path) const { return paths_[path]; }
  [[nodiscard]] const Region& region(PathId path) const { return *regions_[paths_[path].region]; }
  [[nodiscard]] std::size_t size() const { return paths_.size(); }

 private:
  PathId child(PathId parent, Region region);
  [[nodiscard]] std::vector<PathId> ancestry(PathId path) const;

  std::map<Region, RegionId> region_ids_;
  std::vector<const Region*> regions_;
  std::vector<Path> paths_;
  boost::unordered_flat_map<std::pair<PathId, RegionId>, PathId> path_ids_;
  boost::unordered_flat_map<std::pair<PathId, PathId>, Transition> transitions_;
};

/// What the addresses in one log mean.
class AddressSpace {
 public:
  /// `files` is shared by all logs, and is by path.
  AddressSpace(CallPaths& paths, std::map<std::string, Symbols>& files) : paths_(paths), files_(files) {}

  void define(const record::Module& module, std::string_view path);
  void define(const record::ScriptFunction& function, std::string_view name, std::string_view file);

  /// The file name of the script that started MPI, or else of the executable.
  [[nodiscard]] std::string program() const;

  [[nodiscard]] const std::string& executable() const { return executable_; }

  // Stacks are innermost first.
  PathId site(const record::Site& site, std::span<const Address> callers);
  /// A sample without callers is put below `fallback`.
  PathId sample(std::span<const Address> stack, PathId fallback);

 private:
  struct Module {
    record::Module extent;
    Symbols* symbols;
  };

  const std::vector<Frame>& frames_at(Address address);
  PathId native_path(std::span<const Address> stack, bool is_interrupted);

  CallPaths& paths_;
  std::map<std::string, Symbols>& files_;
  std::map<Address, Module> modules_;  ///< by end
  std::map<Address, Frame> script_functions_;
  std::string executable_;
  PathId script_;  ///< the one that started MPI, if any
};

}  // namespace scout::recorder
