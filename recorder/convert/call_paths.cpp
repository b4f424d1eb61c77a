#include "call_paths.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "scout/error.hpp"

namespace scout::recorder {
namespace {

struct MpiFunction {
  const char* name;
  OTF2_RegionRole role;
};
#define SCOUT_DESCRIBE(name, role, parameters, handler)                                           \
  MpiFunction{std::string_view(#handler).starts_with("extension") ? "MPIX_" #name : "MPI_" #name, \
              OTF2_REGION_ROLE_##role},
constexpr std::array mpi_functions{SCOUT_MPI_CALLS(SCOUT_DESCRIBE)};

/// Keeps the class.
std::string_view without_namespaces(std::string_view name) {
  const std::size_t last = name.rfind("::");
  const std::size_t before = last == name.npos || last == 0 ? name.npos : name.rfind("::", last - 1);
  return before == name.npos ? name : name.substr(before + 2);
}

}  // namespace

PathId CallPaths::child(PathId parent, Region region) {
  const auto [known, is_new_region] = region_ids_.try_emplace(std::move(region), regions_.size());
  if (is_new_region) regions_.push_back(&known->first);
  const auto [path, is_new_path] = path_ids_.try_emplace({parent, known->second}, paths_.size());
  if (is_new_path) paths_.push_back({parent, known->second});
  return path->second;
}

PathId CallPaths::child(PathId parent, const Frame& frame) {
  // A function that seems to call itself is as often a part that the compiler split off, or another without a name.
  if (parent.valid() && region(parent).name == frame.name) return parent;
  return child(parent, Region{frame.name, OTF2_PARADIGM_SAMPLING, OTF2_REGION_ROLE_FUNCTION, frame.file, frame.line});
}

PathId CallPaths::call(PathId caller, Function function) {
  if (function >= Function::count) throw Error("a call is of no known function");
  const auto [name, role] = mpi_functions[static_cast<std::size_t>(function)];
  return child(caller, Region{name, OTF2_PARADIGM_MPI, role, "MPI"});
}

std::vector<PathId> CallPaths::ancestry(PathId path) const {
  std::vector<PathId> paths;
  for (; path.valid(); path = paths_[path].parent) paths.push_back(path);
  return paths;
}

const CallPaths::Transition& CallPaths::transition(PathId from, PathId to) {
  const auto [known, is_new] = transitions_.try_emplace({from, to});
  if (!is_new) return known->second;
  auto& [left, gap, entered] = known->second;
  left = ancestry(from);
  entered = ancestry(to);
  PathId shared;
  while (left.size() > 1 && entered.size() > 1 && left.back() == entered.back()) {
    shared = left.back();
    left.pop_back();
    entered.pop_back();
  }
  if (!to.valid() && left.size() > 1) {  // a run that is cut short is still in its outermost function
    shared = left.back();
  }
  if (from.valid()) {
    const auto name = [&](PathId path) { return without_namespaces(region(path).name); };
    const std::string title = to.valid()
                                  ? fmt::format("code between {} and {}", name(left.back()), name(entered.back()))
                                  : fmt::format("code after {}", name(from));
    gap = child(shared, Region{title, OTF2_PARADIGM_SAMPLING, OTF2_REGION_ROLE_CODE});
    if (left.back() == shared) left.pop_back();
    left.erase(left.begin());
  }
  std::ranges::reverse(entered);
  return known->second;
}

PathId CallPaths::idle(PathId gap) {
  Region twin = region(gap);
  twin.role = OTF2_REGION_ROLE_THREAD_WAIT;
  return child(paths_[gap].parent, std::move(twin));
}

void AddressSpace::define(const record::Module& module, std::string_view path) {
  const Address end = module.end;
  auto overlapped = modules_.upper_bound(Address{module.begin});
  while (overlapped != modules_.end() && overlapped->second.extent.begin < end) overlapped = modules_.erase(overlapped);
  const std::string file(path);
  if (executable_.empty()) executable_ = file;  // it comes first
  modules_.insert_or_assign(end, Module{module, &files_.try_emplace(file, file).first->second});
}

void AddressSpace::define(const record::ScriptFunction& function, std::string_view name, std::string_view file) {
  Frame& frame = script_functions_[Address{function.address}];
  frame = {std::string(name), std::string(file), function.line};
  if (name == "<module>") frame.name = std::filesystem::path(file).filename();
  frame.is_own = !file.starts_with("<frozen ");  // the machinery of `import`
}

std::string AddressSpace::program() const {
  return std::filesystem::path(script_.valid() ? paths_.region(script_).file : executable_).filename();
}

const std::vector<Frame>& AddressSpace::frames_at(Address address) {
  static const std::vector<Frame> unknown{{"[unknown]", "", 0, false, false}};
  const auto module = modules_.upper_bound(address);
  if (module == modules_.end() || address < module->second.extent.begin) return unknown;
  return module->second.symbols->frames_at(address - module->second.extent.bias);
}

PathId AddressSpace::native_path(std::span<const Address> stack, bool is_interrupted) {
  // A return address lies behind its call, and so perhaps in the next function.
  const auto frames = [&](std::size_t i) -> auto& { return frames_at(stack[i] - (i == 0 && is_interrupted ? 0 : 1)); };
  std::size_t depth = stack.size();
  // The first thread begins in the executable, which has libc call `main`.
  const bool is_first_thread = depth > 2 && frames(depth - 1)[0].is_own && !frames(depth - 2)[0].is_own;
  if (is_first_thread) --depth;
  PathId path;
  while (depth-- > 0) {
    for (const Frame& frame : frames(depth)) {
      if (!frame.is_own) continue;
      const bool is_stripped_main = is_first_thread && !path.valid() && !frame.is_named;
      path = is_stripped_main ? paths_.child(path, Frame{"main", ""}) : paths_.child(path, frame);
    }
  }
  return path;
}

PathId AddressSpace::site(const record::Site& site, std::span<const Address> callers) {
  // mpi4py ends MPI when the script is over.
  if (site.function == Function::Finalize && site.is_script == 0 && script_.valid())
    return paths_.call(script_, site.function);
  if (site.is_script == 0) return paths_.call(native_path(callers, false), site.function);
  PathId path;
  for (std::size_t depth = callers.size(); depth-- > 0;) {
    const auto function = script_functions_.find(callers[depth]);
    if (function != script_functions_.end() && function->second.is_own) path = paths_.child(path, function->second);
    if (site.function == Function::Init || site.function == Function::Init_thread)
      script_ = script_.valid() ? script_ : path;
  }
  return paths_.call(path, site.function);
}

PathId AddressSpace::sample(std::span<const Address> stack, PathId fallback) {
  return stack.size() == 1 ? paths_.child(fallback, frames_at(stack[0])[0]) : native_path(stack, true);
}

}  // namespace scout::recorder
